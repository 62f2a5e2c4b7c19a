"""The rows under the viewports: play, the timeline, and the current view's own controls."""

import time

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSpinBox, QToolButton, QVBoxLayout

from gsviewer.inspection.inspector import Inspector
from gsviewer.ui.styling import label, tooltip
from gsviewer.ui.timeline import Timeline


class Transport(QFrame):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self.setObjectName("transport")
        self._inspector = inspector
        playback = inspector.playback
        self.play = _PlayButton(inspector)
        self.timeline = Timeline(inspector)
        self.position = label(meaning="The frame on show, and the scene's last. Frames count from 0.")
        self.position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.position.setMinimumWidth(self.fontMetrics().horizontalAdvance("frame 000 / 000"))
        self.rate = QSpinBox(minimum=1, maximum=120, suffix=" /s")
        self.rate.setKeyboardTracking(False)
        self.rate.setAccessibleName("Rate")
        self.rate.setToolTip(tooltip("Steps a second when playing. No step is skipped to keep up."))
        self.rate.valueChanged.connect(playback.set_rate)
        row = QHBoxLayout()
        row.setSpacing(10)
        for widget in (self.play, self.timeline, self.position, self.rate):
            row.addWidget(widget)
        self.rows = QVBoxLayout(self)
        self.rows.setContentsMargins(10, 4, 10, 4)
        self.rows.setSpacing(0)
        self.rows.addLayout(row)

        self._due = 0.0
        self._clock = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        for signal in (playback.playing.changed, inspector.session.jobs.changed):
            signal.connect(self._wind)
        for signal in (playback.rate.changed, inspector.session.frame.changed, inspector.view_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _wind(self) -> None:
        """Times the next step, once the stage can take it."""
        if not self._inspector.playback.playing.value:
            self._clock.stop()
        elif not self._clock.isActive() and self._inspector.stage.ready:
            self._clock.start(max(0, round(1000 * (self._due - time.monotonic()))))

    def _tick(self) -> None:
        if self._inspector.stage.ready:
            now, period = time.monotonic(), 1 / self._inspector.playback.rate.value
            self._due = (self._due if now - self._due < period else now) + period
            self._inspector.playback.advance()
            self._wind()

    def _refresh(self) -> None:
        session, playback = self._inspector.session, self._inspector.playback
        frame, last = session.frame.value, session.length - 1
        self.position.setText(f"frame {frame}" + f" / {last}" * (frame <= last) if session.length else "")
        with QSignalBlocker(self.rate):
            self.rate.setValue(playback.rate.value)
        for control in (self.play, self.rate):
            control.setEnabled(playback.can_play)


class _PlayButton(QToolButton):
    """Paints its own signs, which not every font has."""

    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self.setAccessibleName("Play")
        self.setToolTip("Play or pause (Space)")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._inspector = inspector
        self.setFixedSize(34, 28)
        self.clicked.connect(lambda: inspector.playback.toggle())
        inspector.playback.playing.changed.connect(self._repaint)

    def _repaint(self) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme = self._inspector.session.look.value.theme
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(QRectF(self.rect()).center())
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.text if self.isEnabled() else theme.line))
            if self._inspector.playback.playing.value:
                painter.drawRects([QRectF(-5, -6, 4, 12), QRectF(1, -6, 4, 12)])
            else:
                painter.drawPolygon([QPointF(-4, -6), QPointF(7, 0), QPointF(-4, 6)])
