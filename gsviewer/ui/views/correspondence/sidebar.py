"""The column beside the viewports: the counts, one of four panels, and the selection."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.views.correspondence.signs import KINDS
from gsviewer.inspection.views.correspondence.tables import LINEAGE_MASS
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.controls import button
from gsviewer.ui.styling import label, tooltip
from gsviewer.ui.views.correspondence.details import Details
from gsviewer.ui.views.correspondence.dustbin import DustbinPanel
from gsviewer.ui.views.correspondence.events import EventList
from gsviewer.ui.views.correspondence.inputs import Switch
from gsviewer.ui.views.correspondence.matcher import MatcherPanel
from gsviewer.ui.views.correspondence.matrix import MatrixPanel
from gsviewer.ui.views.correspondence.tiles import Tile

_TABS = {
    "events": ("Events", "Every split, merge, birth and death."),
    "dustbin": ("Dustbin", "The mass that found no partner, as a colour and by group."),
    "matrix": ("Matrix", "The plan as a matrix."),
    "matcher": ("Matcher", "The method, the entropy, the dustbin cost and the weights."),
}
_LEAST_LINES = 8  # of a panel; in a shorter window the column scrolls
_COUNTED = "It counts the valid Gaussians that exist. Identity is by id; transport matches the rest."


class Sidebar(QScrollArea):
    def __init__(self, view: CorrespondenceView, inspector: Inspector) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._view = view
        self.summary = label(wrap=True)
        self.retry = button("Retry", "Match again", view.pursuit.retry)
        self.tiles = [Tile(view, kind) for kind in range(len(KINDS))]
        self.tabs = Switch(_TABS, self._choose)
        self.events, self.dustbin = EventList(view), DustbinPanel(view, inspector)
        self.matrix, self.matcher = MatrixPanel(view, inspector), MatcherPanel(view)
        self.details = Details(view, inspector)
        self._pages = dict(zip(_TABS, (self.events, self.dustbin, self.matrix, self.matcher), strict=True))
        tiles = QHBoxLayout()
        tiles.setSpacing(4)
        for tile in self.tiles:
            tiles.addWidget(tile, 1)
        for tab in self.tabs.buttons.values():
            tab.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setWidget(content := QWidget())
        content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        column = QVBoxLayout(content)
        column.setContentsMargins(12, 8, 12, 8)
        column.setSpacing(8)
        column.addWidget(self.summary)
        column.addWidget(self.retry)
        column.addLayout(tiles)
        column.addWidget(self.tabs)
        for page in self._pages.values():
            page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            column.addWidget(page, 1)
        column.addWidget(self.details)
        for signal in (view.relisted, view.pursuit.changed):
            signal.connect(self._refresh)
        self._show("events")
        self._refresh()

    def _choose(self, name: str) -> None:
        self._show(name)
        self._view.show_dustbin(name == "dustbin")
        self._view.groups_shown.set(name in ("dustbin", "matrix"))

    def _show(self, name: str) -> None:
        self.tabs.display(name)
        for own, page in self._pages.items():
            if own != name and page.isAncestorOf(focused := self.window().focusWidget() or self):
                focused.clearFocus()  # or Qt would pass it on to some button, which then takes Space
            page.setVisible(own == name)
            page.setMinimumHeight(
                max(page.minimumSizeHint().height(), _LEAST_LINES * self.fontMetrics().height())
            )

    def _refresh(self) -> None:
        view = self._view
        self.summary.setText(view.summary() if view.session.opened.value else "No scene is open yet.")
        self.summary.setToolTip(
            tooltip(f"{_COUNTED} {LINEAGE_MASS * bool(view.findings and view.findings.scores)}")
        )
        self.retry.setVisible(
            bool(view.problem()) and (view.pursuit.pair is not None or view.pursuit.pairing.value.forecast)
        )
