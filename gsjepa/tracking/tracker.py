"""Identities and groups for any moment of a scene, worked out from the frames around it alone."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from gsjepa.errors import InputError
from gsjepa.matching import Match
from gsjepa.matching.arrays import Rows
from gsjepa.matching.identity import persistent_partners, usable_ids
from gsjepa.progress import Progress, silent
from gsjepa.recent import Recent
from gsjepa.scene import Gaussians, Trajectory, as_trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.tracking.groups import WINDOW
from gsjepa.tracking.labels import complete_groups, complete_ids, has_groups
from gsjepa.tracking.steps import ids_suffice, match_step, related

# What the caches hold in all, at 8 and up to 64 bytes a row. Any entry counts for some rows.
_LINKED_ROWS, _MATCHED_ROWS, _OVERHEAD = 16_000_000, 10_000_000, 50_000
_NO_FRAME = Gaussians(np.zeros((0, 3)), np.zeros((0, 4)), np.zeros((0, 3)))


@dataclass(frozen=True)
class _Link:
    """How the rows of a frame continue those of the frame before."""

    earlier: Rows | None  # (N,) each row's number there, or -1; None where the rows are the same


class Tracker:
    """Holds one scene's caches, and is safe to share between threads."""

    def __init__(self, scene: Trajectory) -> None:
        self.scene = as_trajectory(scene)
        self._links = Recent(
            _LINKED_ROWS,
            lambda link: _OVERHEAD + (0 if link is None or link.earlier is None else len(link.earlier)),
        )
        self._steps = Recent(_MATCHED_ROWS, lambda step: _OVERHEAD + (step.plan.nnz if step else 0))
        self._groups = Recent(16)

    def history(self, at: int, length: int, progress: Progress = silent) -> Trajectory:
        """The last `length` frames up to `at`, or as many as can be matched, each in the rows of frame `at`.

        Every frame has the ids and groups of frame `at`. Before its birth a row has NaN means, so it is not
        valid.
        """
        now = self._frame(at)
        ids = complete_ids(now)
        groups = (
            now.groups if has_groups(now) else self._groups.get(at, lambda: self._find_groups(at, progress))
        )
        frames = [_labelled(frame, ids, groups) for frame in self._aligned(at, length, progress)]
        return self.scene[at + 1 - len(frames) : at + 1].with_frames(frames)

    def match(self, at: int, end: int, progress: Progress = silent) -> Match | None:
        """From the rows of frame `at` to those of a frame no earlier; None if they cannot be matched."""
        first, last = self._frame(at), self._frame(end)
        if end < at:
            raise InputError(f"Frame {end} is before frame {at}; match from the earlier to the later.")
        if end == at:
            return Match.fixed(first, last, np.where(as_numpy(first.valid), np.arange(len(first)), -1))
        direct = end == at + 1 or ids_suffice(first, last, persistent_partners(first, last))
        # One bad frame on the way need not cost the truth its score.
        found = (None if direct else self._chain(at, end, progress)) or self._step(at, end, progress)
        return found and replace(found, source=first, target=last)

    def _chain(self, at: int, end: int, progress: Progress) -> Match | None:
        chain = None
        for frame in range(at, end):
            progress("Matching frames", frame - at, end - at)
            try:
                step = self._step(frame, frame + 1, progress)
            except InputError:
                return None
            if step is None:
                return None
            chain = step if chain is None else chain.then(step)
        return chain

    def _frame(self, index: int) -> Gaussians:
        if not 0 <= index < len(self.scene):
            raise InputError(
                f"{self.scene.name} has no frame {index}; its frames are 0 to {len(self.scene) - 1}."
            )
        return self.scene[index]

    def _step(self, at: int, end: int, progress: Progress) -> Match | None:
        """Without its frames, which would outweigh it many times over. None if they are unrelated."""

        def find() -> Match | None:
            found = match_step(self.scene[at], self.scene[end], progress)
            return replace(found, source=_NO_FRAME, target=_NO_FRAME) if related(found) else None

        return self._steps.get((at, end), find)

    def _link(self, at: int, progress: Progress) -> _Link | None:
        before, now = self.scene[at - 1], self.scene[at]
        earlier = persistent_partners(now, before)
        if not ids_suffice(now, before, earlier):
            step = self._step(at - 1, at, progress)
            if step is None:
                return None
            successors = as_numpy(replace(step, source=before, target=now).successors)
            earlier[successors[successors >= 0]] = np.flatnonzero(successors >= 0)
        if len(now) != len(before):
            return _Link(earlier)
        # A row that is invalid for a moment keeps its place, and so its past.
        same = (earlier == np.arange(len(now))) | ~(as_numpy(now.valid) & as_numpy(before.valid)) & (
            earlier < 0
        )
        return _Link(None if same.all() else earlier)

    def _aligned(self, at: int, length: int, progress: Progress) -> list[Gaussians]:
        now = self.scene[at]
        frames, rows = [now], None
        for later in range(at, max(at + 1 - length, 0), -1):
            progress("Tracking frames", at - later, min(length - 1, at))
            link = self._links.get(later, partial(self._link, later, progress))
            if link is None:
                break
            frame = self.scene[later - 1]
            if link.earlier is not None:
                rows = link.earlier if rows is None else np.append(link.earlier, -1)[rows]
            if rows is not None and usable_ids(frame).any():
                by_id = persistent_partners(now, frame)  # an id may return after an absence
                rows = np.where(by_id >= 0, by_id, rows)
            frames.append(frame if rows is None else _in_rows(frame, rows))
        return frames[::-1]

    def _find_groups(self, at: int, progress: Progress) -> torch.Tensor:
        for length in range(WINDOW, 0, -1):
            try:
                frames = self._aligned(at, length, progress)
                break
            except InputError:  # an old frame that cannot be read only shortens the window
                if length == 1:
                    raise
        progress("Finding motion groups", 0, 1)
        return complete_groups(frames)


def _in_rows(frame: Gaussians, rows: Rows) -> Gaussians:
    chosen = torch.from_numpy(rows).to(frame.means.device)
    taken = frame[chosen.clamp(min=0)]
    return taken.replace(means=taken.means.masked_fill((chosen < 0)[:, None], torch.nan))


def _labelled(frame: Gaussians, ids: torch.Tensor, groups: torch.Tensor | None) -> Gaussians:
    """The frame itself where possible, since it may already know which of its rows are valid."""
    pairs = (frame.ids, ids), (frame.groups, groups)
    if all(own is not None and wanted is not None and torch.equal(own, wanted) for own, wanted in pairs):
        return frame
    return frame.replace(ids=ids, groups=groups)
