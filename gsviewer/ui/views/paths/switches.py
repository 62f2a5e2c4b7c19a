"""The controls that say how a forecast is shown. Each is there only while it would change the picture."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QWidget

from gsviewer.inspection.views.paths.display import LAYOUTS
from gsviewer.inspection.views.paths.measures import DISAGREEMENT, MEASURES
from gsviewer.inspection.views.paths.view import PathsView
from gsviewer.ui.controls import Chooser, button
from gsviewer.ui.styling import tooltip

_FACTORS = (1, 2, 5, 10, 20, 50, 100, 1000)


class DisplaySwitches(QWidget):
    def __init__(self, view: PathsView) -> None:
        super().__init__()
        self._view = view
        display = view.display
        self.hold = QCheckBox("Hold scale")
        self.hold.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.hold.setToolTip(
            tooltip("Keep the colour scale as it is while frames, routes and models change (X).")
        )
        self.hold.clicked.connect(lambda on: display.update(held=on))
        self.magnify = Chooser(
            "Magnification",
            "Magnifies the gap between the routes, often under a pixel. The picture states the factor.",
            lambda factor: display.update(magnify=float(factor) if factor else None),
            6,
        )
        meaning = "Tint each group by how much the routes differ in it, and draw both routes' frames (D)."
        self.disagreement = button("Show disagreement", tooltip(meaning), view.switch_disagreement)
        self.layouts = Chooser(
            "Layout",
            "Side by side, two ghosted in one viewport, or the pixels' difference with PSNR (V).",
            lambda layout: display.update(layout=layout),
        )
        self.disagreement.setCheckable(True)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for control in (self.hold, self.magnify, self.disagreement, self.layouts):
            row.addWidget(control)
        for signal in (view.changed, view.session.look.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        display, mode = self._view.display.value, self._view.session.look.value.colour_by
        factors = {str(float(it)): f"Gap {it:,g}x" for it in sorted({*_FACTORS, display.magnify or 1})}
        self.magnify.offer({"": "Gap auto"} | factors, str(float(display.magnify)) if display.magnify else "")
        self.magnify.setVisible(mode == DISAGREEMENT or display.layout == "direct-composed")
        self.hold.setChecked(display.held)
        self.hold.setVisible(mode in MEASURES)
        self.disagreement.setChecked(mode == DISAGREEMENT)
        self.disagreement.setEnabled(all(len(it.routes) > 1 for it in self._view.contenders[:1]))
        self.layouts.offer(LAYOUTS, display.layout)
