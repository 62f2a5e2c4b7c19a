"""Counts the events of every frame, for the timeline, in the time that the user's own work leaves."""

import time
from collections.abc import Callable
from functools import partial

from psygnal import Signal

from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsviewer.inspection.jobs import Jobs
from gsviewer.inspection.views.correspondence.choices import Matcher
from gsviewer.inspection.views.correspondence.matches import Matches

_KEPT_WITHIN = 2  # frames of the playhead; matches further off would only push useful ones out of the cache
_NAP = 0.03  # seconds

Subject = tuple[Matches, Matcher, int]  # and the gap


class Census:
    changed = Signal()

    def __init__(self, jobs: Jobs, occupied: Callable[[], bool]) -> None:
        """It pauses while `occupied`, which its own thread calls."""
        self.counts: dict[int, tuple[int, ...]] = {}  # of each kind, by the first frame of the pair
        self._jobs = jobs
        self._occupied = occupied
        self._lane = jobs.lane("census")
        self._subject: Subject | None = None
        self._stopped = False  # by the user

    def follow(self, subject: Subject | None) -> None:
        if subject != self._subject:
            self._lane.cancel()
            self._subject, self._stopped, self.counts = subject, False, {}
            self.changed.emit()

    def record(self, subject: Subject, frame: int, counts: tuple[int, ...]) -> None:
        if subject == self._subject:
            self.counts[frame] = counts
            self.changed.emit()

    def run(self, frames: range, playhead: int) -> None:
        missing = sorted(set(frames) - set(self.counts), key=lambda frame: abs(frame - playhead - 0.1))
        if self._subject and missing and not (self._stopped or self._lane.busy):
            self._lane.submit(
                partial(self._count, self._subject, missing), lambda _: None, self._stop, "Counting events"
            )

    def pause(self) -> None:
        self._lane.cancel()

    def _stop(self, problem: str) -> None:
        self._stopped = True

    def _count(self, subject: Subject, frames: list[int], progress: Progress) -> None:
        def give_way(done: int, *_: object) -> None:
            progress("Counting events", done, len(frames))
            while self._occupied():
                time.sleep(_NAP)
                progress("", done, len(frames))

        matches, matcher, gap = subject
        for done, frame in enumerate(frames):
            give_way(done)
            try:
                found = matches.step(
                    frame, gap, matcher, partial(give_way, done), keep=done < 2 * _KEPT_WITHIN
                )
            except InputError:  # a broken frame says so itself when it is shown
                continue
            self._jobs.post(partial(self.record, subject, frame, tuple(found.events.counts().values())))
