"""The viewports with the panels beside and below them, whose sizes are remembered."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.views.view import View
from gsviewer.ui.views import PANELS
from gsviewer.ui.views.panels import Panels

_SIDE = 48  # digits of the font


def panels_of(view: View, inspector: Inspector) -> Panels:
    """New widgets for a view."""
    return PANELS[view.name](view, inspector) if view.name in PANELS else Panels()


class Workspace(QSplitter):
    def __init__(self, canvas: QWidget, sidebar: QWidget) -> None:
        super().__init__(handleWidth=1)
        self._sidebar = sidebar
        self._pictures = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self._pictures.addWidget(canvas)
        self._sidebars = QStackedWidget()
        self._sidebars.addWidget(sidebar)
        self.addWidget(self._pictures)
        self.addWidget(self._sidebars)
        for splitter in (self, self._pictures):
            splitter.setCollapsible(0, False)
            splitter.setStretchFactor(0, 1)
            splitter.splitterMoved.connect(self._note_sizes)
        self.chosen: dict[str, int] = {}  # by the user: "side", and each view's panel below
        self._view, self._panels = "", Panels()

    def choose(self, sizes: Any) -> None:
        """Takes what `chosen` held. Anything else resets them."""
        entries = sizes.items() if isinstance(sizes, dict) else ()
        self.chosen = {name: size for name, size in entries if isinstance(size, int) and 0 <= size < 10_000}
        self._arrange()

    def add_panels(self, panels: Panels) -> None:
        if panels.sidebar:
            self._sidebars.addWidget(panels.sidebar)
        if panels.below:
            self._pictures.addWidget(panels.below)

    def show_panels(self, view: str, panels: Panels) -> None:
        self._view, self._panels = view, panels
        self._sidebars.setCurrentWidget(panels.sidebar or self._sidebar)
        self._arrange()

    def _arrange(self) -> None:
        """Only the viewports stretch, so the size that they are given does not matter."""
        side = self.chosen.get("side", _SIDE * self.fontMetrics().horizontalAdvance("0"))
        self.setSizes([max(self.width() - side - 1, 1), side])
        if below := self._panels.below:
            height = self.chosen.get(self._view, below.sizeHint().height())
            others = (
                height * (self._pictures.widget(it) is below) for it in range(1, self._pictures.count())
            )
            self._pictures.setSizes([max(self.height() - height - 1, 1), *others])

    def _note_sizes(self) -> None:
        self.chosen["side"] = self.sizes()[1]
        if (below := self._panels.below) and not below.isHidden():
            self.chosen[self._view] = self._pictures.sizes()[self._pictures.indexOf(below)]

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._arrange()
