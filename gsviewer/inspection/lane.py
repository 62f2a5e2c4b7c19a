"""One worker thread, on which the newest request wins."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from gsjepa.errors import InputError
from gsjepa.progress import Progress

if TYPE_CHECKING:
    from gsviewer.inspection.jobs import Jobs

T = TypeVar("T")

REPORT_EVERY = 0.05  # seconds

_NICENESS = 5  # a third of a share of the cores; much less, and other programs would starve the work


class Cancelled(BaseException):
    """Raised from a job's progress call. Not an Exception, so that no handler on the way swallows it."""


@dataclass(frozen=True)
class Activity:
    """What a lane is doing. `total` is 0 while the amount of work is unknown."""

    task: str
    done: int = 0
    total: int = 0


@dataclass(eq=False)
class _Job:
    work: Callable[[Progress], Any]
    done: Callable[[Any], None]
    failed: Callable[[str], None]
    abandoned: bool = False
    activity: Activity = Activity("")  # the last that it has reported


class Lane:
    """Runs one job at a time and keeps at most one waiting."""

    def __init__(self, jobs: "Jobs", name: str, interrupts: bool, cancellable: bool) -> None:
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

    def join(self, seconds: float | None = None) -> bool:
        """Whether its thread has ended."""
        if self._thread.is_alive():
            self._thread.join(seconds)
        return not self._thread.is_alive()

    def _abandon(self, jobs: list[_Job]) -> None:
        for job in jobs:
            job.abandoned = True
            self._open.remove(job)

    def _show(self, activity: Activity | None) -> None:
        self.activity = activity
        self._jobs.announce()

    def _serve(self) -> None:
        if self._jobs.wake:
            _give_way()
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
            # A new task is always reported, since its first step may be a long one.
            if task and (task != job.activity.task or time.monotonic() - reported > REPORT_EVERY):
                reported, job.activity = time.monotonic(), Activity(task, done, total)
                self._jobs.post(partial(self._report, job))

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

    def _report(self, job: _Job) -> None:
        if job in self._open and job.activity != self.activity:
            self._show(job.activity)

    def _finish(self, job: _Job, outcome: Callable[[], None]) -> None:
        if job in self._open:
            self._open.remove(job)
            self.activity = None
            try:
                outcome()
            finally:
                self._jobs.announce()


def _give_way() -> None:
    """A dozen workers can share two cores with the window. The threads that this one starts inherit it."""
    if sys.platform == "linux":  # elsewhere it would slow the whole process
        with suppress(OSError):
            os.nice(_NICENESS)
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))  # waking, it interrupts nobody
