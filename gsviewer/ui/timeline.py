"""The strip of frames: it shows where the playhead is, and scrubs."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from gsviewer.inspection.inspector import Inspector

_MARGIN = 14
_LABEL_SPACING = 44  # least pixels between numbered ticks


class Track:
    """What a view draws on the timeline, and the handles that it offers there."""

    def paint(self, painter: QPainter, timeline: "Timeline") -> None:
        """Called over the groove and under the playhead."""

    def holds(self, point: QPointF, timeline: "Timeline") -> str:
        """What dragging from `point` would do, if it is on a handle; else empty, and dragging scrubs."""
        return ""

    def drag(self, point: QPointF, timeline: "Timeline") -> None:
        """Called for the press on a handle, and for each move after it."""


class Timeline(QWidget):
    GROOVE = 24  # its height from the top

    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setAccessibleName("Timeline")
        self.track = Track()
        self._inspector = inspector
        self._dragging_handle = False
        self._held_last: int | None = None  # the scale holds still under a drag
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFixedHeight(48)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        for signal in (inspector.session.frame.changed, inspector.view_changed):
            signal.connect(self._repaint)

    def x_of(self, frame: float) -> float:
        return _MARGIN + frame * (self.width() - 2 * _MARGIN) / max(self._last, 1)

    def frame_of(self, x: float) -> float:
        return (x - _MARGIN) * max(self._last, 1) / (self.width() - 2 * _MARGIN)

    @property
    def _last(self) -> int:
        """A forecast may end after the scene does."""
        if self._held_last is not None:
            return self._held_last
        return max([self._inspector.session.length - 1, *self._inspector.view.value.stops()[-1:]])

    def _repaint(self) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        session = self._inspector.session
        theme = session.look.value.theme
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            end = self.x_of(session.length - 1) if session.length > 1 else self.width() - _MARGIN
            painter.setPen(QPen(QColor(theme.line), 4, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(QPointF(_MARGIN, self.GROOVE), QPointF(end, self.GROOVE))
            if self._last < 1:
                return
            painter.setPen(QColor(theme.faint))
            spacing = self.x_of(1) - self.x_of(0)
            strides = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
            stride = next(stride for stride in strides if stride * spacing >= _LABEL_SPACING)
            for frame in range(0, self._last + 1, stride):
                box = QRectF(self.x_of(frame) - 30, self.GROOVE + 8, 60, 16)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(frame))
            painter.save()
            self.track.paint(painter, self)
            painter.restore()
            painter.setPen(QPen(QColor(theme.window), 2))
            painter.setBrush(QColor(theme.text))
            painter.drawEllipse(QPointF(self.x_of(session.frame.value), self.GROOVE), 7, 7)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            frame = min(max(round(self.frame_of(event.x())), 0), max(self._last, 0))
            text = self.track.holds(QPointF(event.pos()), self) or f"Frame {frame}. Click or drag to scrub."
            QToolTip.showText(event.globalPos(), text, self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragging_handle = bool(self.track.holds(event.position(), self))
        self._held_last = self._last
        self._inspector.playback.playing.set(False)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held_last is None:
            on_handle = self.track.holds(event.position(), self)
            self.setCursor(Qt.CursorShape.SizeHorCursor if on_handle else Qt.CursorShape.ArrowCursor)
        elif self._dragging_handle:
            self.track.drag(event.position(), self)
        else:
            self._inspector.playback.seek(self.frame_of(event.position().x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held_last = None
        self.update()
