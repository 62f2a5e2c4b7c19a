"""Follows Gaussians from frame to frame, so that each keeps its id and its group's colour throughout."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsviewer.inspection.panes import Content, Moment, Needs
from gsviewer.rendering.arrays import as_numpy

if TYPE_CHECKING:
    from gsjepa import Gaussians, Tracker, Trajectory


class Follower:
    def __init__(self, scene: "Trajectory", tracker: "Tracker") -> None:
        self._scene = scene
        self._tracker = tracker

    def content(self, frame: int, reference: int, needs: Needs, progress: Progress) -> Content:
        """A frame of the scene, under the labels of the frame `reference`."""
        gaussians = self.labelled(frame, reference, progress) if needs.labels else self._scene[frame]
        return Content(gaussians, frame, self.past(frame, needs.past, progress))

    def labelled(self, frame: int, reference: int, progress: Progress) -> "Gaussians":
        """The frame with ids and groups: its own, else those that a forecast from `reference` uses."""
        gaussians = self._scene[frame]
        if (gaussians.ids is not None and gaussians.groups is not None) or not gaussians.active.any():
            return gaussians
        if frame != reference and (plan := self._plan(reference, frame, progress)) is not None:
            source = self._tracker.history(reference, 1, progress)[-1]
            rows = origins(plan)
            return gaussians.replace(
                ids=_carried(source.ids, rows) if gaussians.ids is None else gaussians.ids,
                groups=_carried(source.groups, rows) if gaussians.groups is None else gaussians.groups,
            )
        return self._tracker.history(frame, 1, progress)[-1]

    def past(self, frame: int, count: int, progress: Progress) -> tuple[Moment, ...]:
        """Where the frame's Gaussians were in the `count` frames before it, as far back as they match."""
        moments: list[Moment] = []
        rows = None
        for earlier in range(frame - 1, max(frame - count, 0) - 1, -1):
            if (plan := self._plan(earlier, earlier + 1, progress)) is None:
                break
            rows = origins(plan) if rows is None else _carried(origins(plan), rows)
            moments.append(Moment.of(earlier, self._scene[earlier], rows))
        return tuple(reversed(moments))

    def _plan(self, source: int, target: int, progress: Progress) -> Any:
        """From the rows of one frame to those of another, earlier or later. None where there is none."""
        try:
            match = self._tracker.match(min(source, target), max(source, target), progress)
        except InputError:  # a broken frame on the way; it says so itself when it is shown
            return None
        if match is None or not match.plan.nnz:
            return None
        return match.plan if source < target else match.plan.T


def origins(plan: Any) -> NDArray[np.int64]:
    """For each column of a sparse plan, the row that gives it most, or -1."""
    edges = plan.tocoo()
    order = np.argsort(edges.data, kind="stable")
    rows = np.full(plan.shape[1], -1)
    rows[edges.col[order]] = edges.row[order]
    return rows


def _carried(labels: Any, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.where(rows < 0, -1, as_numpy(labels, np.int64)[rows])
