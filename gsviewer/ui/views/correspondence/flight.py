"""Takes the camera somewhere smoothly, so that the user sees where it went."""

from PySide6.QtCore import QEasingCurve, QObject, QVariantAnimation

from gsviewer.inspection.session import Session
from gsviewer.inspection.views.correspondence.sight import between
from gsviewer.rendering import Orbit

_DURATION = 500  # ms
_RUN_UP = 0.04  # the camera waits through this, so that the selection is drawn before the first move


class Flight(QVariantAnimation):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._start = self._end = self._last = session.orbit.value
        self.setDuration(_DURATION)
        self.setStartValue(-_RUN_UP)
        self.setEndValue(1.0)
        self.setEasingCurve(QEasingCurve.Type.InOutSine)
        self.valueChanged.connect(self._advance)
        self.finished.connect(self._land)

    def to(self, orbit: Orbit) -> None:
        self.stop()
        self._start = self._last = self._session.orbit.value
        self._end = orbit
        self._session.moving.set(True)
        self.start()

    def _advance(self, fraction: float) -> None:
        if self._session.orbit.value != self._last:  # somebody else has taken the camera
            self.stop()
            self._land()
        elif fraction > 0:
            self._last = between(self._start, self._end, fraction)
            self._session.orbit.set(self._last)

    def _land(self) -> None:
        self._session.moving.set(False)
