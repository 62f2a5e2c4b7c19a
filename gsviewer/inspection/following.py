"""Follows Gaussians from frame to frame, so that each keeps its id and its group's colour throughout."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsviewer.inspection.jobs import as_step
from gsviewer.inspection.panes import Content, Moment, Needs
from gsviewer.rendering.arrays import as_numpy

if TYPE_CHECKING:
    from gsjepa import Gaussians, Tracker, Trajectory

Rows = NDArray[np.integer]

_BUDGET_BYTES = 384 * 2**20  # a frame costs 8 bytes a Gaussian: some 500 frames of 100,000
_UNMATCHED = np.empty(0, np.int32)


class Follower:
    """Keeps only row numbers, which are far smaller than matches, so no frame is tracked twice."""

    def __init__(self, scene: "Trajectory", tracker: "Tracker") -> None:
        self._scene = scene
        self._tracker = tracker
        self._kept: LRUCache[Hashable, Rows] = LRUCache(
            _BUDGET_BYTES, lambda rows: min(rows.nbytes + 256, _BUDGET_BYTES // 4)
        )
        self._lock = Lock()

    def content(self, frame: int, reference: int, needs: Needs, progress: Progress) -> Content:
        """A frame of the scene, under the labels of the frame `reference`."""
        gaussians = self.labelled(frame, reference, progress) if needs.labels else self._scene[frame]
        return Content(gaussians, frame, self.past(frame, needs.past, progress))

    def labelled(self, frame: int, reference: int, progress: Progress) -> "Gaussians":
        """The frame with ids and groups: its own, else those that a forecast from `reference` uses."""
        gaussians = self._scene[frame]
        if (gaussians.ids is not None and gaussians.groups is not None) or not gaussians.active.any():
            return gaussians
        if frame == reference or not len(rows := self._rows_in(reference, frame, progress)):
            ids, groups = self._labels(frame, progress)
            return gaussians.replace(ids=ids, groups=groups)
        ids, groups = self._labels(reference, progress)
        return gaussians.replace(
            ids=_carried(ids, rows) if gaussians.ids is None else gaussians.ids,
            groups=_carried(groups, rows) if gaussians.groups is None else gaussians.groups,
        )

    def past(self, frame: int, count: int, progress: Progress) -> tuple[Moment, ...]:
        """Where the frame's Gaussians were in the `count` frames before it, as far back as they match."""
        moments: list[Moment] = []
        rows = None
        for earlier in range(frame - 1, max(frame - count, 0) - 1, -1):
            if not len(step := self._origins(earlier, earlier + 1, progress)):
                break
            rows = step if rows is None else _carried(step, rows)
            moments.append(Moment.of(earlier, self._scene[earlier], rows.astype(np.int64)))
        return tuple(reversed(moments))

    def _labels(self, frame: int, progress: Progress) -> Rows:
        """(2, N): the ids and groups that tracking gives the frame."""

        def find() -> Rows:
            tracked = self._tracker.history(frame, 1, progress)[-1]
            return np.stack([as_numpy(tracked.ids, np.int64), as_numpy(tracked.groups, np.int64)])

        return self._recall(("labels", frame), find)

    def _rows_in(self, reference: int, frame: int, progress: Progress) -> Rows:
        """For each row of `frame`, its row in `reference`. It goes on from the nearest frame known."""
        try:
            named = self._scene[reference].ids is not None and self._scene[frame].ids is not None
        except InputError:
            return _UNMATCHED
        if named:
            return self._origins(reference, frame, progress)
        outwards = 1 if frame > reference else -1
        last, rows = reference, None
        with self._lock:
            for known in range(frame, reference, -outwards):
                if (kept := self._kept.get(("rows", reference, known))) is not None and len(kept):
                    last, rows = known, kept
                    break
        way = range(last + outwards, frame + outwards, outwards)
        for done, later in enumerate(way):
            report = progress if len(way) == 1 else as_step(progress, "Tracking frames", done, len(way))
            report("", 0, 0)
            # A frame that is broken or matches nothing is stepped over.
            if len(step := self._origins(last, later, report)):
                last, rows = later, step if rows is None else _carried(rows, step)
                with self._lock:
                    self._kept["rows", reference, later] = rows
        return rows if last == frame and rows is not None else _UNMATCHED

    def _origins(self, source: int, target: int, progress: Progress) -> Rows:
        """For each row of `target`, its row in an earlier or later frame. Empty if they do not match."""

        def find() -> Rows:
            match = self._tracker.match(min(source, target), max(source, target), progress)
            if match is None or not match.plan.nnz:
                return _UNMATCHED
            return origins(match.plan if source < target else match.plan.T).astype(np.int32)

        try:
            return self._recall(("origins", source, target), find)
        except InputError:  # a broken frame; it says so itself when it is shown
            return _UNMATCHED

    def _recall(self, key: Hashable, find: Callable[[], Rows]) -> Rows:
        with self._lock:
            rows = self._kept.get(key)
        if rows is None:
            rows = find()
            with self._lock:
                self._kept[key] = rows
        return rows


def origins(plan: Any) -> NDArray[np.int64]:
    """For each column of a sparse plan, the row that gives it most, or -1."""
    edges = plan.tocoo()
    order = np.argsort(edges.data, kind="stable")
    rows = np.full(plan.shape[1], -1)
    rows[edges.col[order]] = edges.row[order]
    return rows


def _carried(labels: Rows, rows: Rows) -> Rows:
    return np.where(rows < 0, -1, labels[rows])
