"""The causal front end (eqs. 4 and 5): ids, lineage and motion groups for a whole sequence."""

from collections.abc import Iterator

import numpy as np

from gsjepa.matching import PARENTS
from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.identity import usable_ids
from gsjepa.progress import Progress, silent
from gsjepa.scene import Gaussians, LazyFrames, Trajectory, as_trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.tracking.groups import WINDOW
from gsjepa.tracking.kinds import rigid_and_still
from gsjepa.tracking.labels import has_groups, label_rows
from gsjepa.tracking.links import linked_frames
from gsjepa.tracking.paths import known_means

_KINDS = ("rigid", "still")


def track(
    scene: Trajectory, *, ids: str | None = None, groups: str | None = None, progress: Progress = silent
) -> Trajectory:
    """The scene with ids and groups on every frame. Rows keep their order; no frame depends on a later one.

    Ids and groups that the scene has are kept; `ids` and `groups` name extra columns to take them from. A
    row made by a split, merge or birth gets a new id. The extras `parent_a` and `parent_b` hold its
    parents' ids (-1 for none), and `rigid` and `still` say how its group has moved lately.
    """
    scene, found = as_trajectory(scene), []
    # Only what tracking adds is kept, so a sequence that is read on demand stays so.
    for frame in tracked_frames(scene, ids, groups, progress):
        found.append((frame.ids, frame.groups, {name: frame.extras[name] for name in (*PARENTS, *_KINDS)}))

    def labelled(index: int) -> Gaussians:
        frame, (own_ids, labels, extras) = scene[index], found[index]
        return frame.replace(ids=own_ids, groups=labels, extras=frame.extras | extras)

    return scene.with_frames(LazyFrames(len(scene), labelled))


def tracked_frames(
    scene: Trajectory, id_column: str | None, group_column: str | None, progress: Progress
) -> Iterator[Gaussians]:
    """The frames of `track`, one at a time, in the memory of a few."""
    past: list[Floats] = []
    next_id, next_label = 0, 1
    ids = labels = np.zeros(0, np.int64)
    lineage = dict.fromkeys(PARENTS, ids)
    for frame, earlier, parents in linked_frames(scene, id_column, group_column, progress):
        previous = labels
        if not np.array_equal(earlier, np.arange(len(ids))):
            lineage = {
                name: np.where(earlier >= 0, _taken(lineage[name], earlier), _taken(ids, rows))
                for name, rows in zip(PARENTS, parents, strict=True)
            }
            past = [_taken(means, earlier, np.nan) for means in past]
            ids, previous = _taken(ids, earlier), _taken(labels, np.where(earlier >= 0, earlier, parents[0]))
        lineage |= {
            name: as_numpy(frame.extras[name]).astype(np.int64) for name in PARENTS if name in frame.extras
        }
        ids = _ids(frame, ids, next_id)
        if frame.groups is not None and has_groups(frame):
            labels = as_numpy(frame.groups)
        else:
            labels = label_rows(frame, past, previous, next_label)
        next_id, next_label = (
            max(next_id, ids.max(initial=-1) + 1),
            max(next_label, labels.max(initial=0) + 1),
        )

        past.append(known_means(frame))
        kinds = dict(zip(_KINDS, rigid_and_still(past, labels), strict=True))
        past = past[1 - WINDOW :]
        yield frame.replace(ids=ids, groups=labels, extras=lineage | frame.extras | kinds)


def _taken(values: np.ndarray, rows: Rows, missing: float = -1) -> np.ndarray:
    return np.insert(values, len(values), missing, 0).take(rows, 0)


def _ids(frame: Gaussians, inherited: Rows, next_id: int) -> Rows:
    """The frame's own ids where they are usable, else those inherited, else new ones."""
    own = usable_ids(frame)
    ids = inherited
    if frame.ids is not None:
        given = as_numpy(frame.ids)
        own |= ~as_numpy(frame.valid) & (given >= 0)
        if own.all():
            return given
        ids = np.where(own, given, np.where(np.isin(inherited, given[own]), -1, inherited))
    lacking = ids < 0
    if lacking.any():
        ids = ids.copy()  # else frames share one array
        ids[lacking] = max(next_id, ids.max(initial=-1) + 1) + np.arange(lacking.sum())
    return ids
