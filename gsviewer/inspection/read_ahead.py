"""Reads the next frames from disk while the present one is drawn."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.playback import Playback
from gsviewer.inspection.session import Session

_FRAMES = 3
_BYTES = 256 * 2**20  # a third of the cache of frames, so that those on show are not pushed out


class ReadAhead:
    def __init__(self, session: Session, playback: Playback) -> None:
        self._session = session
        self._playback = playback
        self._lane = session.jobs.lane("read-ahead", cancellable=False)
        for signal in (session.frame.changed, playback.playing.changed):
            signal.connect(self._read)

    def _read(self) -> None:
        opened = self._session.opened.value
        if opened and opened.on_disk and self._playback.playing.value:
            work = partial(_read, opened, self._playback.coming(_FRAMES))
            self._lane.submit(work, lambda _: None, lambda _: None)


def _read(opened: Opened, frames: Sequence[int], progress: Progress) -> None:
    spent = 0
    for index in frames:
        progress("", 0, 0)
        with suppress(InputError, IndexError):  # a broken frame is named when it is shown
            spent += (size := opened.scene[index].nbytes)
            if spent + size > _BYTES:
                return
