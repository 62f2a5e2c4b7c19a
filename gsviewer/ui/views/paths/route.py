"""The route editor: the context frame, the cuts and the horizon, in the band above the timeline's groove."""

from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from gsjepa.forecast.route_sets import cuts_of, stretched, toggled
from gsjepa.forecast.routes import MAX_SEGMENTS, Partition
from gsviewer.inspection.session import Session
from gsviewer.ui.timeline import Timeline, Track

_HANDLE = 6  # half of its width
_BAND = 18  # its height
_AROUND = 4  # frames to either side of the route that get room too
_CONTEXT, _HORIZON, _CUT = "context", "horizon", "cut"


class RouteTrack(Track):
    def __init__(self, session: Session) -> None:
        self._session = session
        self._request = session.forecasting.request
        self._grabbed = ""
        self._offset = 0.0  # in frames, from the handle to where it was grabbed
        self._before: Partition = ()  # the route when it was grabbed, so that dragging back restores its cuts
        self._hovered: int | None = None  # the horizon at which a click would cut

    def focus(self) -> tuple[int, int]:
        request = self._request.value
        return request.at - _AROUND, request.at + sum(request.partition) + _AROUND

    def paint(self, painter: QPainter, timeline: Timeline) -> None:
        request, theme = self._request.value, self._session.look.value.theme
        accent, y, metrics = QColor(theme.accent), timeline.GROOVE, painter.fontMetrics()
        cuts = [timeline.x_of(request.at + cut) for cut in (0, *cuts_of(request.partition))]
        band = QColor(accent)
        band.setAlpha(36)
        painter.fillRect(QRectF(cuts[0], 3, cuts[-1] - cuts[0], y - 3), band)
        painter.setPen(QPen(accent, 4, c=Qt.PenCapStyle.FlatCap))
        painter.drawLine(QPointF(cuts[0], y), QPointF(cuts[-1], y))
        painter.setPen(QPen(accent, 2))
        for x in cuts:
            painter.drawLine(QPointF(x, 4), QPointF(x, y + 5))
        for step, (start, end) in zip(request.partition, pairwise(cuts), strict=True):
            if end - start > metrics.horizontalAdvance(str(step)) + 6:
                painter.drawText(
                    QRectF(start, 3, end - start, _BAND), Qt.AlignmentFlag.AlignCenter, str(step)
                )
        painter.setBrush(accent)
        for x, side, name in ((cuts[0], -1, _CONTEXT), (cuts[-1], 1, _HORIZON)):
            if not request.saved:
                painter.drawPolygon([QPointF(x, 5), QPointF(x + side * (_HANDLE + 1), 11), QPointF(x, 17)])
            width = metrics.horizontalAdvance(name) + 2
            room = QRectF(x + side * (_HANDLE + 6) - width * (side < 0), 2, width, _BAND)
            if room.left() > 0 and room.right() < timeline.width():
                painter.drawText(room, Qt.AlignmentFlag.AlignCenter, name)
        if self._hovered is not None:
            x = timeline.x_of(request.at + self._hovered)
            painter.setPen(QPen(QColor(theme.text), 2, Qt.PenStyle.DotLine))
            painter.drawLine(QPointF(x, 4), QPointF(x, y + 5))

    def holds(self, point: QPointF, timeline: Timeline) -> str:
        request, (part, cut) = self._request.value, self._part_at(point, timeline)
        verb = "remove the" if cut in cuts_of(request.partition) else "add a"
        return {
            _CONTEXT: f"Context frame {request.at}, the last that the model sees. Drag it.",
            _HORIZON: f"The horizon, {sum(request.partition)} frames ahead. Drag it.",
            _CUT: f"Click to {verb} cut at frame {request.at + cut}.",
        }.get(part, "")

    def hover(self, point: QPointF | None, timeline: Timeline) -> Qt.CursorShape:
        part, cut = ("", 0) if point is None else self._part_at(point, timeline)
        if (hovered := cut if part == _CUT else None) != self._hovered:
            self._hovered = hovered
            timeline.update()
        return Qt.CursorShape.PointingHandCursor if part == _CUT else super().hover(point, timeline)

    def describe(self, frame: int) -> str:
        return "" if self._request.value.saved else "The route is edited in the band above the line."

    def press(self, point: QPointF, timeline: Timeline) -> None:
        self._before, self._hovered = self._request.value.partition, None
        self._grabbed, cut = self._part_at(point, timeline)
        self._offset = timeline.frame_of(point.x()) - self._request.value.at - cut
        if self._grabbed == _CUT and len(route := toggled(self._before, cut)) <= MAX_SEGMENTS:
            self._request.update(partition=route)

    def drag(self, point: QPointF, timeline: Timeline) -> None:
        frame = round(timeline.frame_of(point.x()) - self._offset)
        if self._grabbed == _CONTEXT:
            self._request.update(at=min(max(frame, 0), self._session.length - 1))
        elif self._grabbed == _HORIZON:
            self._request.update(partition=stretched(self._before, max(frame - self._request.value.at, 1)))

    def _part_at(self, point: QPointF, timeline: Timeline) -> tuple[str, int]:
        """And its horizon. A handle's name is part of it."""
        request = self._request.value
        if request.saved or point.y() > _BAND or not self._session.length:
            return "", 0
        horizon = sum(request.partition)
        cut = round(timeline.frame_of(point.x())) - request.at
        reach = timeline.fontMetrics().horizontalAdvance(_HORIZON) + 2 * _HANDLE
        if not timeline.x_of(request.at) - reach < point.x() < timeline.x_of(request.at + horizon) + reach:
            return "", 0
        return (_CONTEXT, 0) if cut <= 0 else (_HORIZON, horizon) if cut >= horizon else (_CUT, cut)
