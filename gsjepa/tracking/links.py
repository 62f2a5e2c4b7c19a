"""The frames of a sequence in order, each with where its rows came from."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from threading import Event

import numpy as np
import torch

from gsjepa.errors import InputError
from gsjepa.matching import Match
from gsjepa.matching.arrays import Rows
from gsjepa.progress import Progress
from gsjepa.scene import Gaussians, Trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.tracking.steps import match_step

Linked = tuple[Gaussians, Rows, Rows]
"""A frame, the row of the frame before that each row continues (N,), and those that made it (2, N), or -1."""


def linked_frames(
    scene: Trajectory, id_column: str | None, group_column: str | None, progress: Progress
) -> Iterator[Linked]:
    """The next frame is read and matched on another thread while the caller works on this one."""
    left = Event()

    def check(*_: object) -> None:
        if left.is_set():
            raise CancelledError

    def link(index: int, before: Gaussians | None) -> Linked:
        columns = {"ids": id_column, "groups": group_column}
        frame = _with_columns(scene[index], columns, f"Frame {index} of {scene.name}")
        if before is None:
            return frame, np.full(len(frame), -1), np.full((2, len(frame)), -1)
        return frame, *_origins(match_step(before, frame, check))

    with ThreadPoolExecutor(1) as thread:
        try:
            job = thread.submit(link, 0, None)
            for index in range(len(scene)):
                # A long match must be as easy to cancel as the sequence, without moving its progress bar.
                progress("Tracking frames", index, len(scene))
                while wait([job], 0.1).not_done:
                    progress("Tracking frames", index, len(scene))
                linked = job.result()
                if index + 1 < len(scene):
                    job = thread.submit(link, index + 1, linked[0])
                yield linked
        finally:
            left.set()


def _with_columns(frame: Gaussians, columns: dict[str, str | None], where: str) -> Gaussians:
    named = {field: name for field, name in columns.items() if name is not None}
    for name in named.values():
        if name not in frame.extras:
            others = f"choose from {', '.join(frame.extras)}" if frame.extras else "it has no extra columns"
            raise InputError(f"{where} has no column {name!r}; {others}.")
    return frame.replace(**{field: frame.extras[name] for field, name in named.items()}) if named else frame


def _origins(step: Match) -> tuple[Rows, Rows]:
    count = len(step.target)
    earlier, parents = np.full(count, -1), np.full((2, count), -1)
    successors = as_numpy(step.successors)
    lives = np.flatnonzero(successors >= 0)
    earlier[successors[lives]] = lives
    if (
        len(step.source) == count
        and torch.equal(step.persistent[lives], torch.from_numpy(lives))
        and len(lives)
    ):
        # Rows are identities, so one that is invalid for a moment is still itself.
        lapsed = (
            ~(as_numpy(step.source.valid) & as_numpy(step.target.valid)) & (earlier < 0) & (successors < 0)
        )
        earlier[lapsed] = np.flatnonzero(lapsed)
    sources, targets = step.plan.tocoo().coords
    made = (step.plan.data > 0.5) & (earlier[targets] < 0)
    parents[1, targets[made]] = sources[made]
    parents[0, targets[made][::-1]] = sources[made][::-1]
    parents[1, parents[1] == parents[0]] = -1
    return earlier, parents
