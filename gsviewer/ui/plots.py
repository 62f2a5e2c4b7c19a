"""A plot in the window's theme. pyqtgraph loads in the background, once the first picture has shown."""

import time
from collections.abc import Iterable
from importlib import import_module
from typing import Any, ClassVar

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QHelpEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QGraphicsView, QSizePolicy, QStackedLayout, QToolTip, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import Theme
from gsviewer.inspection.tables import Table
from gsviewer.ui.plot_cursor import PlotCursor
from gsviewer.ui.styling import label, tooltip

_BEAT = 10  # ms between looks at whether it is time to draw
_PATIENCE = 0.12  # seconds that other work goes first; it also spaces out a stream of changes


def discard(items: Iterable[object]) -> None:
    """pyqtgraph's items lie in cycles, which the collector might destroy on a worker, and so crash Qt."""
    for item in items:
        if isinstance(item, QObject):
            item.deleteLater()


def _load(progress: object) -> None:
    import_module("pyqtgraph")


class Plot(QWidget):
    """Subclasses fill in `draw`, and call `refresh` when their data change."""

    _loaded: ClassVar[bool] = False
    _rested: ClassVar[float] = 0.0  # when any plot may next take the GUI thread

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
        PlotCursor(self)
        self._lane = inspector.session.jobs.lane("plot", cancellable=False)
        self._theme: Theme | None = None
        self._due, self._wound, self._density = 0.0, 0.0, 1.0
        self._later = QTimer(self, singleShot=True, interval=_BEAT)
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

    def targets(self) -> list[tuple[float, float]]:
        """The places worth a click or a tooltip, which the arrow keys step through."""
        return []

    def hint(self, x: float, y: float) -> str:
        """The tooltip at a place in the data's coordinates."""
        return self.meaning

    def waits(self) -> bool:
        """Whether drawing now would hold up a picture."""
        return False

    @property
    def pending(self) -> bool:
        """Whether it is about to be drawn again."""
        return self._later.isActive()

    def refresh(self) -> None:
        if self.isVisible() and not self.pending:
            self._due = time.monotonic() + _PATIENCE
            self._look_again()

    def pen(self, colour: str, width: float, dashes: tuple[int, ...] = ()) -> Any:
        """pyqtgraph's pens are cosmetic, so their widths are in device pixels."""
        import pyqtgraph

        return pyqtgraph.mkPen(colour, width=width * self._density, dash=dashes or None)

    def redraw(self, density: float = 1) -> None:
        """At once, even while hidden. `density` is device pixels to a logical one, and 1 for a file."""
        self._density = density
        if density != self.devicePixelRatioF():
            self.refresh()
        theme = self.inspector.session.look.value.theme
        item = (self.widget or self._make_widget()).getPlotItem()
        if theme != self._theme:
            self._theme = theme
            self.widget.setBackground(theme.window)
            for side in ("left", "bottom"):
                item.getAxis(side).setPen(theme.line)
                item.getAxis(side).setTextPen(theme.faint)
        old = list(item.items)
        item.clear()
        discard(old)
        self.message.setText(self.draw(item, theme))
        self._pages.setCurrentWidget(self.message if self.message.text() else self.widget)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), tooltip(self.hint(*self.place_of(event.pos()))), self)
            return True
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress:
            if event.button() == Qt.MouseButton.LeftButton:
                self.clicked(*self.place_of(event.position().toPoint()))
            return True
        return False

    def place_of(self, pixel: QPoint) -> tuple[float, float]:
        place = self.widget.getPlotItem().vb.mapSceneToView(self.widget.mapToScene(pixel))
        return place.x(), place.y()

    def pixel_of(self, x: float, y: float) -> QPoint:
        return self.widget.mapFromScene(self.widget.getPlotItem().vb.mapViewToScene(QPointF(x, y)))

    def _start(self) -> None:
        if self.widget is None:
            self.refresh()

    def _look_again(self) -> None:
        self._wound = time.monotonic()
        self._later.start()

    def _draw_if_shown(self) -> None:
        if not (self.isVisible() and (self.widget or self.inspector.stage.exposure.value)):
            return
        session, now = self.inspector.session, time.monotonic()
        hurried = session.jobs.working or session.moving.value or self.inspector.playback.playing.value
        # A late beat comes at the end of a long turn of the event loop, which drawing would lengthen.
        late = now - self._wound > 2 * _BEAT / 1000 and now < self._due + 2 * _PATIENCE
        if self.waits() or (hurried and now < self._due) or late or now < Plot._rested:
            self._look_again()
        elif not Plot._loaded:
            if not self._lane.busy:
                self._lane.submit(_load, self._show_loaded, self.message.setText)
        else:
            # Making a widget, drawing and painting each take a while, so each gets a turn of the event loop.
            if self.widget:
                self.widget.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.NoViewportUpdate)
                try:
                    self.redraw(self.devicePixelRatioF())
                finally:
                    QTimer.singleShot(_BEAT, self, self._paint)
            else:
                self._make_widget()
                self._look_again()
            Plot._rested = time.monotonic() + 2 * _BEAT / 1000

    def _paint(self) -> None:
        self.widget.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.MinimalViewportUpdate)
        self.widget.viewport().update()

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
