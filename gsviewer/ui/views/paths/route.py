"""The context frame and the route's cuts, on the timeline."""

from itertools import accumulate, pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from gsviewer.inspection.session import Session
from gsviewer.ui.timeline import Timeline, Track

_HANDLE = 6  # half of its width


class RouteTrack(Track):
    def __init__(self, session: Session) -> None:
        self._session = session

    def paint(self, painter: QPainter, timeline: Timeline) -> None:
        request, theme = self._session.forecasting.request.value, self._session.look.value.theme
        accent, y = QColor(theme.accent), timeline.GROOVE
        cuts = [timeline.x_of(frame) for frame in accumulate(request.partition, initial=request.at)]
        painter.setPen(QPen(accent, 4, c=Qt.PenCapStyle.FlatCap))
        painter.drawLine(QPointF(cuts[0], y), QPointF(cuts[-1], y))
        painter.setPen(QPen(accent, 2))
        for step, (start, end) in zip(request.partition, pairwise(cuts), strict=True):
            painter.drawLine(QPointF(end, y - 6), QPointF(end, y + 6))
            if end - start > painter.fontMetrics().horizontalAdvance(f"+{step}") + 2 * _HANDLE:
                painter.drawText(
                    QRectF(start, 0, end - start, y - 5), Qt.AlignmentFlag.AlignCenter, f"+{step}"
                )
        x = cuts[0]
        painter.drawLine(QPointF(x, 8), QPointF(x, y + 6))
        painter.setBrush(accent)
        painter.drawPolygon([QPointF(x - _HANDLE, 4), QPointF(x + _HANDLE, 4), QPointF(x, 12)])
        room = QRectF(0, 0, x - _HANDLE - 5, y - 5)
        if room.width() > painter.fontMetrics().horizontalAdvance("context"):
            painter.drawText(room, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, "context")

    def holds(self, point: QPointF, timeline: Timeline) -> str:
        at = self._session.forecasting.request.value.at
        near = abs(point.x() - timeline.x_of(at)) <= _HANDLE + 3 and point.y() < timeline.GROOVE - 6
        return f"Context frame {at}, the last that the model sees. Drag it." if near else ""

    def drag(self, point: QPointF, timeline: Timeline) -> None:
        frame = round(timeline.frame_of(point.x()))
        self._session.forecasting.request.update(at=min(max(frame, 0), self._session.length - 1))
