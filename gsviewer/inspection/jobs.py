"""Background work: lanes, whose results return to the thread that owns them."""

import queue
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple

from psygnal import Signal

from gsjepa.progress import Progress, silent
from gsviewer.inspection.lane import REPORT_EVERY, Activity, Lane

CANCELLED = "Cancelled."
"""What a job fails with when the user stops it."""

_PATIENCE = 1.0  # seconds that a closed window waits for a worker in silence


def as_step(progress: Progress, task: str, done: int, total: int) -> Progress:
    """Reports whatever some inner work says as this one step of `task`, so that it can still be cancelled."""
    return lambda *_: progress(task, done, total)


class Jobs:
    """The lanes of one session, and the mailbox through which they reach its thread."""

    changed = Signal()  # a lane started, progressed or finished

    def __init__(self) -> None:
        self.wake: Callable[[], None] | None = None  # a window's; called from any thread when there is mail
        self._lanes: list[Lane] = []
        self._at_rest: list[Callable[[], None]] = []
        self._mail: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def lane(self, name: str, *, interrupts: bool = True, cancellable: bool = True) -> Lane:
        """A new request replaces the waiting one, and with `interrupts` abandons the running one too."""
        self._lanes.append(Lane(self, name, interrupts, cancellable))
        return self._lanes[-1]

    @property
    def working(self) -> bool:
        return any(lane.busy for lane in self._lanes)

    @property
    def busy(self) -> bool:
        """Whether anything is still to happen by itself."""
        return self.working or bool(self._at_rest)

    @property
    def activity(self) -> Activity | None:
        lanes = self.cancellable or self._lanes
        return next((lane.activity for lane in lanes if lane.activity), None)

    @property
    def cancellable(self) -> list[Lane]:
        """The lanes whose work the user can see and stop."""
        return [lane for lane in self._lanes if lane.activity and lane.cancellable]

    def when_idle(self, call: Callable[[], None]) -> None:
        """Calls it once, when all work is done, which may be now."""
        self._at_rest.append(call)
        self.announce()

    def announce(self) -> None:
        self.changed.emit()
        if self._at_rest:  # as mail, since whoever cancelled the last job may be about to submit another
            self.post(self._call_if_idle)

    def _call_if_idle(self) -> None:
        if self._at_rest and not self.working:
            self.post(self.announce)
            self._at_rest.pop(0)()

    def post(self, call: Callable[[], None]) -> None:
        self._mail.put(call)
        if self.wake:
            self.wake()

    def deliver(self) -> None:
        """Runs the mail that has arrived so far."""
        for _ in range(self._mail.qsize()):
            if not self._mail.empty():
                self._mail.get()()

    def wait(self, progress: Progress = silent) -> None:
        """Delivers mail until all work is done: the event loop of a caller who has no window."""
        while self.busy:
            progress(*astuple(self.activity or Activity("")))
            with suppress(queue.Empty):
                self._mail.get(timeout=REPORT_EVERY)()

    def cancel(self) -> None:
        for lane in self.cancellable:
            lane.cancel(CANCELLED)

    def stop(self) -> None:
        """Abandons all work, and takes no more."""
        self._at_rest.clear()
        for lane in self._lanes:
            lane.stop()

    def close(self) -> None:
        """Stops, and waits for each thread to notice."""
        self.stop()
        if self.wake and (late := next((it for it in self._lanes if not it.join(_PATIENCE)), None)):
            task = f" ({late.activity.task})" if late.activity else ""
            print(f"gsviewer: waiting for a step to end{task}. Ctrl+C quits now.", file=sys.stderr)
        for lane in self._lanes:
            lane.join()
