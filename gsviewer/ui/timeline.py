"""The strip of frames: it shows where the playhead is, and scrubs."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.ui.styling import tooltip

_MARGIN = 14
_LABEL_SPACING = 44  # least pixels between numbered ticks
_ROOMY = 24  # pixels a frame, which a track's own frames get while they take under `_SHARE` of the width
_SHARE = 0.6


class Track:
    """What a view draws on the timeline, and the handles that it offers there."""

    def paint(self, painter: QPainter, timeline: "Timeline") -> None:
        """Called over the groove and under the playhead."""

    def holds(self, point: QPointF, timeline: "Timeline") -> str:
        """What dragging from `point` would do, if it is on a handle; else empty, and dragging scrubs."""
        return ""

    def press(self, point: QPointF, timeline: "Timeline") -> None:
        """Called for the press on a handle, before `drag`."""

    def drag(self, point: QPointF, timeline: "Timeline") -> None:
        """Called for the press on a handle, and for each move after it."""

    def hover(self, point: QPointF | None, timeline: "Timeline") -> Qt.CursorShape:
        """Told where the mouse is, or that it has left. Returns the cursor."""
        on_handle = point is not None and self.holds(point, timeline)
        return Qt.CursorShape.SizeHorCursor if on_handle else Qt.CursorShape.ArrowCursor

    def describe(self, frame: int) -> str:
        """More for the tooltip of a frame."""
        return ""

    def focus(self) -> tuple[int, int] | None:
        """The first and last of the frames that need room, however long the scene."""
        return None


class Timeline(QWidget):
    GROOVE = 24  # its height from the top

    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setAccessibleName("Timeline")
        self.track = Track()
        self._inspector = inspector
        self._dragging_handle = False
        self._held: tuple[list[int], list[float]] | None = None  # the scale holds still under a drag
        self._painted: tuple[list[int], list[float]] | None = None  # and is found once a painting
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFixedHeight(48)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        for signal in (
            inspector.session.frame.changed,
            inspector.view_changed,
            inspector.session.forecasting.request.changed,
        ):
            signal.connect(self._repaint)

    def x_of(self, frame: float) -> float:
        return float(np.interp(frame, *self._scale))

    def frame_of(self, x: float) -> float:
        frames, places = self._scale
        return float(np.interp(x, places, frames))

    @property
    def _scale(self) -> tuple[list[int], list[float]]:
        """Some frames and their places, between which it is even."""
        if known := self._held or self._painted:
            return known
        last, room = max(self._last, 1), self.width() - 2 * _MARGIN
        start, end = np.clip(self.track.focus() or (0, 0), 0, last).tolist()
        wanted = min(_ROOMY * (end - start), _SHARE * room)
        if wanted <= room * (end - start) / last:
            return [0, last], [_MARGIN, _MARGIN + room]
        left = _MARGIN + (room - wanted) * start / (last - end + start)
        return [0, start, end, last], [_MARGIN, left, left + wanted, _MARGIN + room]

    @property
    def _last(self) -> int:
        """A forecast may end after the scene does."""
        if self._held:
            return self._held[0][-1]
        return max([self._inspector.session.length - 1, *self._inspector.view.value.stops()[-1:]])

    def _repaint(self) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._painted = self._scale
        try:
            self._paint()
        finally:
            self._painted = None

    def _paint(self) -> None:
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
            for frame, x in self._ticks():
                box = QRectF(x - 30, self.GROOVE + 8, 60, 16)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(frame))
            painter.save()
            self.track.paint(painter, self)
            painter.restore()
            painter.setPen(QPen(QColor(theme.window), 2))
            painter.setBrush(QColor(theme.text))
            painter.drawEllipse(QPointF(self.x_of(session.frame.value), self.GROOVE), 7, 7)

    def _ticks(self) -> list[tuple[int, float]]:
        """The frames to number, and their places."""
        scale, ticks = self._scale, [(0, float(_MARGIN))]
        for (start, left), (end, right) in pairwise(zip(*scale, strict=True)):
            strides = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
            stride = next(it for it in strides if it * (right - left) >= _LABEL_SPACING * (end - start))
            for frame in range(-(-start // stride) * stride, end + 1, stride):
                if (x := float(np.interp(frame, *scale))) - ticks[-1][1] > _LABEL_SPACING - 1:
                    ticks.append((frame, x))
        return ticks

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            frame = min(max(round(self.frame_of(event.x())), 0), max(self._last, 0))
            plain = f"Frame {frame}. Click or drag to scrub. {self.track.describe(frame)}"
            QToolTip.showText(
                event.globalPos(), tooltip(self.track.holds(QPointF(event.pos()), self) or plain), self
            )
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragging_handle = bool(self.track.holds(event.position(), self))
        self._held = self._scale
        self._inspector.playback.playing.set(False)
        if self._dragging_handle:
            self.track.press(event.position(), self)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._held:
            self.setCursor(self.track.hover(event.position(), self))
        elif self._dragging_handle:
            self.track.drag(event.position(), self)
        else:
            self._inspector.playback.seek(self.frame_of(event.position().x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.track.hover(None, self)
