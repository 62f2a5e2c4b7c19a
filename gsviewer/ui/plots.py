"""A plot in the window's theme. pyqtgraph loads in the background, once the first picture has shown."""

from importlib import import_module
from typing import Any, ClassVar

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QHelpEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QStackedLayout, QToolTip, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import Theme
from gsviewer.inspection.tables import Table
from gsviewer.ui.styling import label, tooltip

_DELAY = 120  # ms: the pictures come first, and a stream of changes is drawn no faster than it can be read


class Plot(QWidget):
    """Subclasses fill in `draw`, and call `refresh` when their data change."""

    _loaded: ClassVar[bool] = False

    def __init__(self, inspector: Inspector, title: str, meaning: str) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.inspector, self.title, self.meaning = inspector, title, meaning
        self.widget: Any = None  # pyqtgraph's PlotWidget, once it has loaded
        self.message = label(role="faint", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.message)
        self._lane = inspector.session.jobs.lane("plot", cancellable=False)
        self._theme: Theme | None = None
        self._later = QTimer(self, singleShot=True, interval=_DELAY)
        self._later.timeout.connect(self._draw_if_shown)
        inspector.session.look.changed.connect(self.refresh)
        inspector.stage.exposure.changed.connect(self._start)

    def draw(self, item: Any, theme: Theme) -> str:
        """Fills the cleared `PlotItem`; import pyqtgraph in here. Returns any words to show instead."""
        raise NotImplementedError

    def table(self) -> Table:
        """The numbers that it draws."""
        raise NotImplementedError

    def clicked(self, x: float, y: float) -> None:
        """At a place in the data's coordinates."""

    def hint(self, x: float, y: float) -> str:
        """The tooltip at a place in the data's coordinates."""
        return self.meaning

    def waits(self) -> bool:
        """Whether drawing now would hold up a picture."""
        return False

    def refresh(self) -> None:
        if self.isVisible() and not self._later.isActive():
            self._later.start()

    def redraw(self) -> None:
        """At once, even while hidden."""
        theme = self.inspector.session.look.value.theme
        item = (self.widget or self._make_widget()).getPlotItem()
        if theme != self._theme:
            self._theme = theme
            self.widget.setBackground(theme.window)
            for side in ("left", "bottom"):
                item.getAxis(side).setPen(theme.line)
                item.getAxis(side).setTextPen(theme.faint)
        item.clear()
        self.message.setText(self.draw(item, theme))
        self._pages.setCurrentWidget(self.message if self.message.text() else self.widget)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), tooltip(self.hint(*self._place(event.pos()))), self)
            return True
        pressed = isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress
        if pressed and isinstance(event, QMouseEvent) and event.button() == Qt.MouseButton.LeftButton:
            self.clicked(*self._place(event.position().toPoint()))
            return True
        return False

    def _place(self, point: QPoint) -> tuple[float, float]:
        place = self.widget.getPlotItem().vb.mapSceneToView(self.widget.mapToScene(point))
        return place.x(), place.y()

    def _start(self) -> None:
        if self.widget is None:
            self.refresh()

    def _draw_if_shown(self) -> None:
        if not (self.isVisible() and self.inspector.stage.exposure.value):
            return
        if self.waits():
            self._later.start()
        elif Plot._loaded:
            self.redraw()
        elif not self._lane.busy:
            self._lane.submit(lambda _: import_module("pyqtgraph"), self._show_loaded, self.message.setText)

    def _show_loaded(self, _: object) -> None:
        Plot._loaded = True
        self.refresh()

    def _make_widget(self) -> Any:
        import pyqtgraph

        self.widget = widget = pyqtgraph.PlotWidget(enableMenu=False)
        widget.setAntialiasing(True)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        widget.viewport().installEventFilter(self)
        item = widget.getPlotItem()
        item.setMouseEnabled(False, False)
        item.hideButtons()
        for side in ("left", "bottom"):
            item.getAxis(side).enableAutoSIPrefix(False)
        item.layout.setContentsMargins(4, 6, 8, 4)
        self._pages.addWidget(widget)
        return widget
