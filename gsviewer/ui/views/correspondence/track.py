"""The count of events in each frame, as bars along the timeline."""

from PySide6.QtCore import QObject, QRectF, QTimer
from PySide6.QtGui import QColor, QPainter

from gsviewer.inspection.views.correspondence.signs import KINDS
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.timeline import Timeline, Track

_WIDEST = 8  # pixels
_PATIENCE = 400  # ms after a match, so that its pictures come first


class CensusTrack(Track):
    def __init__(self, view: CorrespondenceView, parent: QObject) -> None:
        self._view = view
        self._timeline: Timeline | None = None
        self._later = QTimer(parent, singleShot=True, interval=_PATIENCE)
        self._later.timeout.connect(view.count_events)
        view.relisted.connect(self._count_soon)
        view.selecting.focus.changed.connect(view.count_events)
        view.census.changed.connect(self._repaint)
        self._count_soon()

    def paint(self, painter: QPainter, timeline: Timeline) -> None:
        self._timeline = timeline
        counts, theme = self._view.census.counts, self._view.session.look.value.theme
        most = max(map(sum, counts.values()), default=0)
        left, pitch = timeline.x_of(0), timeline.x_of(1) - timeline.x_of(0)
        width, floor = min(max(0.6 * pitch, 1), _WIDEST), timeline.GROOVE - 4
        colours = [QColor(sign.colour(theme)) for sign in KINDS]
        painter.setOpacity(0.8)
        for frame, kinds in counts.items():
            top = float(floor)
            for colour, count in zip(colours, kinds, strict=True):
                if count:
                    top -= (height := max((floor - 4) * count / most, 1))
                    painter.fillRect(QRectF(left + frame * pitch - width / 2, top, width, height), colour)

    def describe(self, frame: int) -> str:
        counts = self._view.census.counts.get(frame, ())
        return ", ".join(
            f"{sign.name.lower()}s: {count:,}" for sign, count in zip(KINDS, counts, strict=False)
        )

    def _count_soon(self) -> None:
        self._later.start()

    def _repaint(self) -> None:
        if self._timeline:
            self._timeline.update()
