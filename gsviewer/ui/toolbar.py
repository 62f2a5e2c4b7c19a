"""The row above the viewports: which view, and how it is drawn."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QToolBar, QWidget

from gsviewer.inspection.choices import COLOUR_MODES
from gsviewer.inspection.inspector import Inspector
from gsviewer.rendering import RENDERERS, STYLES, UP_AXES
from gsviewer.ui.controls import Chooser, FactorSlider
from gsviewer.ui.styling import label, tooltip


class Toolbar(QToolBar):
    def __init__(self, inspector: Inspector, views: list[QAction]) -> None:
        super().__init__("Display", movable=False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self._inspector = inspector
        look = inspector.session.look
        self.styles = Chooser(
            "Style", "Blended splats, or solid ellipsoids at 2 sigma.", lambda style: look.update(style=style)
        )
        self.colours = Chooser(
            "Colour", "What the colours show.", lambda mode: look.update(colour_by=mode), 12
        )
        self.sizes = FactorSlider(
            "Size", "Multiplies every scale.", 0.05, 4, lambda size: look.update(size=size)
        )
        self.opacities = FactorSlider(
            "Opacity", "Multiplies every opacity.", 0.02, 4, lambda opacity: look.update(opacity=opacity)
        )
        self.trails = QCheckBox("Trails")
        self.trails.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.trails.setToolTip(tooltip("Draw the recent paths of some of the Gaussians that move (T)."))
        self.trails.clicked.connect(lambda on: look.update(trails=on))
        self.ups = Chooser(
            "Up",
            "The axis that points up (U). It is remembered for this scene.",
            inspector.navigation.choose_up,
        )
        self.renderers = Chooser(
            "Renderer",
            "auto takes the fastest that works. open3d draws lit ellipsoids; gsplat draws splats on CUDA.",
            inspector.session.choose_renderer,
        )
        self.addActions(views)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        for control in (
            self.styles,
            self.colours,
            self.sizes,
            self.opacities,
            self.trails,
            self.ups,
            self.renderers,
        ):
            caption = label(control.accessibleName(), "faint")
            caption.setIndent(6)
            self.addWidget(caption)
            self.addWidget(control)
        for signal in (look.changed, inspector.stage.columns.changed):
            signal.connect(self._refresh)
        inspector.session.orbit.changed.connect(self._show_up)
        self._refresh()

    def _refresh(self) -> None:
        look = self._inspector.session.look.value
        modes = {mode: mode.capitalize() for mode in COLOUR_MODES}
        titles = self._inspector.view.value.colour_titles
        columns = (*self._inspector.stage.columns.value, look.colour_by)
        self.styles.offer({style: style.capitalize() for style in STYLES}, look.style)
        self.colours.offer(
            modes | {name: titles.get(name, name) for name in columns if name not in modes}, look.colour_by
        )
        self.sizes.show_factor(look.size)
        self.opacities.show_factor(look.opacity)
        self.trails.setChecked(look.trails)
        self._show_up()
        self.renderers.offer({name: name for name in RENDERERS}, look.renderer)

    def _show_up(self) -> None:
        self.ups.offer({axis: axis for axis in UP_AXES}, self._inspector.session.orbit.value.up)
