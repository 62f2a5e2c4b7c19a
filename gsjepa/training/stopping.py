"""The ways in which a run is asked to stop early."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, current_thread, main_thread

from gsjepa.progress import Progress


class OutOfTime(Exception):
    """The minutes ended while the scenes were being tracked. The run resumes from there."""


def until(deadline: float, progress: Progress) -> Progress:
    """`progress`, but raising `OutOfTime` after the `deadline` on the monotonic clock."""

    def report(task: str, done: int, total: int) -> None:
        if time.monotonic() > deadline:
            raise OutOfTime(f"Time is up, with {done:,} of {total:,} frames tracked.")
        progress(task, done, total)

    return report


@contextmanager
def interruptions() -> Iterator[Event]:
    """Ctrl-C and a scheduler's SIGTERM end the run after its step, so that what is saved is whole."""
    asked = Event()
    signals = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    before = {number: signal.signal(number, lambda *_: asked.set()) for number in signals}
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
