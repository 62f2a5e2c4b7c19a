"""Background work: one thread a lane, the newest request wins, results return to the owning thread."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any, TypeVar

from psygnal import Signal

from gsjepa.errors import InputError
from gsjepa.progress import Progress, silent

T = TypeVar("T")

CANCELLED = "Cancelled."
"""What a job fails with when the user stops it."""

_REPORT_EVERY = 0.05  # seconds


class Cancelled(BaseException):
    """Raised from a job's progress call. Not an Exception, so that no handler on the way swallows it."""


@dataclass(frozen=True)
class Activity:
    """What a lane is doing. `total` is 0 while the amount of work is unknown."""

    task: str
    done: int = 0
    total: int = 0


def as_step(progress: Progress, task: str, done: int, total: int) -> Progress:
    """Reports whatever some inner work says as this one step of `task`, so that it can still be cancelled."""
    return lambda *_: progress(task, done, total)


@dataclass(eq=False)
class _Job:
    work: Callable[[Progress], Any]
    done: Callable[[Any], None]
    failed: Callable[[str], None]
    abandoned: bool = False


class Jobs:
    """The lanes of one session, and the mailbox through which they reach its thread."""

    changed = Signal()  # a lane started, progressed or finished

    def __init__(self) -> None:
        self.wake: Callable[[], None] = lambda: None  # called from a worker when there is mail to deliver
        self._lanes: list[Lane] = []
        self._at_rest: list[Callable[[], None]] = []
        self._mail: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def lane(self, name: str, *, interrupts: bool = True, cancellable: bool = True) -> "Lane":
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
    def cancellable(self) -> list["Lane"]:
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
                self._mail.get(timeout=_REPORT_EVERY)()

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
        for lane in self._lanes:
            lane.join()


class Lane:
    """A worker thread that runs one job at a time and keeps at most one waiting."""

    def __init__(self, jobs: Jobs, name: str, interrupts: bool, cancellable: bool) -> None:
        self.cancellable = cancellable  # by the user; a compiler cannot be stopped
        self.activity: Activity | None = None
        self._jobs = jobs
        self._interrupts = interrupts
        self._open: list[_Job] = []  # submitted, and neither delivered nor abandoned
        self._waiting: _Job | None = None
        self._stopped = False
        self._turn = threading.Condition()
        self._thread = threading.Thread(target=self._serve, name=f"gsviewer-{name}", daemon=True)

    @property
    def busy(self) -> bool:
        return bool(self._open)

    @property
    def backlog(self) -> int:
        return len(self._open)

    def submit(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], None],
        failed: Callable[[str], None],
        task: str = "",
    ) -> None:
        """Runs `work` on the lane, then `done` or `failed` on the owning thread. The user sees `task`."""
        if self._stopped:
            return
        job = _Job(work, done, failed)
        with self._turn:
            self._abandon([old for old in self._open if self._interrupts or old is self._waiting])
            self._open.append(job)
            self._waiting = job
            self._turn.notify()
        if not self._thread.is_alive():
            self._thread.start()
        self._show(Activity(task) if task else None)

    def send(self, call: Callable[[], object]) -> None:
        """Submits work whose outcome nobody waits for."""
        self.submit(lambda _: call(), lambda _: None, lambda _: None)

    def cancel(self, reason: str | None = None) -> None:
        """Abandons all requests. The newest fails with `reason`, if there is one."""
        newest = self._open[-1:]
        self._abandon(list(self._open))
        self._show(None)
        if reason and newest:
            newest[0].failed(reason)

    def stop(self) -> None:
        self._abandon(list(self._open))
        with self._turn:
            self._stopped, self._waiting = True, None
            self._turn.notify()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join()

    def _abandon(self, jobs: list[_Job]) -> None:
        for job in jobs:
            job.abandoned = True
            self._open.remove(job)

    def _show(self, activity: Activity | None) -> None:
        self.activity = activity
        self._jobs.announce()

    def _serve(self) -> None:
        while True:
            with self._turn:
                self._turn.wait_for(lambda: self._waiting or self._stopped)
                if self._stopped:
                    return
                job, self._waiting = self._waiting, None
            if job and not job.abandoned:
                self._run(job)
            del job  # or an idle lane would keep a closed scene in memory

    def _run(self, job: _Job) -> None:
        reported = time.monotonic()

        def progress(task: str, done: int, total: int) -> None:
            nonlocal reported
            if job.abandoned:
                raise Cancelled
            if task and time.monotonic() - reported > _REPORT_EVERY:
                reported = time.monotonic()
                self._jobs.post(partial(self._report, job, Activity(task, done, total)))

        try:
            outcome = partial(job.done, job.work(progress))
        except Cancelled:
            return
        except InputError as error:
            outcome = partial(job.failed, str(error))
        except (Exception, SystemExit) as error:  # a user's model may raise anything; the window lives on
            logging.getLogger("gsviewer").exception("Unexpected error")
            outcome = partial(job.failed, f"Unexpected {type(error).__name__}: {error}")
        self._jobs.post(partial(self._finish, job, outcome))

    def _report(self, job: _Job, activity: Activity) -> None:
        if job in self._open:
            self._show(activity)

    def _finish(self, job: _Job, outcome: Callable[[], None]) -> None:
        if job in self._open:
            self._open.remove(job)
            self.activity = None
            try:
                outcome()
            finally:
                self._jobs.announce()
