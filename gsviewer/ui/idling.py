"""What the window does in the pauses of its work."""

from PySide6.QtCore import QObject, QTimer

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.memory import release_free_memory

_PAUSE = 1000  # ms; memory that is given back between two pictures would only be asked for again


class Idling(QObject):
    def __init__(self, window: QObject, inspector: Inspector) -> None:
        super().__init__(window)
        self._jobs, self._stage = inspector.session.jobs, inspector.stage
        self._lane = self._jobs.lane("memory")
        self._warmed = self._worked = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self._release)
        self._jobs.changed.connect(self._follow_work)

    def _follow_work(self) -> None:
        if self._jobs.busy:
            self._worked |= not self._lane.busy
            self._pause.stop()
        elif self._stage.exposure.value and not self._warmed:
            self._warmed = True
            self._stage.warm_up()
        elif self._worked:
            self._pause.start()

    def _release(self) -> None:
        self._worked = False
        self._lane.send(release_free_memory)
