"""The causal front end (eqs. 4 and 5): ids, lineage and motion groups for a whole sequence."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import torch

from gsjepa.errors import InputError
from gsjepa.matching import PARENTS, Match
from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.identity import usable_ids
from gsjepa.progress import Progress, silent
from gsjepa.scene import Gaussians, Trajectory, as_trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.tracking.groups import WINDOW
from gsjepa.tracking.kinds import rigid_and_still
from gsjepa.tracking.labels import has_groups, label_paths, paths_of
from gsjepa.tracking.steps import match_step


def track(
    scene: Trajectory, *, ids: str | None = None, groups: str | None = None, progress: Progress = silent
) -> Trajectory:
    """The scene with ids and groups on every frame. Rows keep their order; no frame depends on a later one.

    Ids and groups that the scene has are kept; `ids` and `groups` name extra columns to take them from. A
    row made by a split, merge or birth gets a new id. The extras `parent_a` and `parent_b` hold its
    parents' ids (-1 for none), and `rigid` and `still` say how its group has moved lately.
    """
    scene = as_trajectory(scene)
    return scene.with_frames(list(_tracked(scene, {"ids": ids, "groups": groups}, progress)))


def _tracked(scene: Trajectory, columns: dict[str, str | None], progress: Progress) -> Iterator[Gaussians]:
    past: deque[Floats] = deque(maxlen=WINDOW)
    given = done = None  # the frame before, as it came and as it was labelled
    next_id, next_label = 0, 1
    for index in range(len(scene)):
        progress("Tracking frames", index, len(scene))
        frame = _with_columns(scene[index], columns, f"Frame {index} of {scene.name}")
        earlier, parents = np.full(len(frame), -1), np.full((2, len(frame)), -1)
        if given is not None:
            # A long match must be as easy to cancel as the sequence, without moving its progress bar.
            step = match_step(given, frame, lambda *_, at=index: progress("Tracking frames", at, len(scene)))
            earlier, parents = _origins(step)

        def carried(name: str, rows: Rows, before: Gaussians | None = done) -> Rows:
            values = (
                np.zeros(0, np.int64)
                if before is None
                else as_numpy({**before.columns(), **before.extras}[name])
            )
            return np.append(values, -1).astype(np.int64)[rows]

        ids = _ids(frame, carried("ids", earlier), next_id)
        next_id = max(next_id, ids.max(initial=-1) + 1)
        lineage = {
            name: np.where(earlier >= 0, carried(name, earlier), carried("ids", rows))
            for name, rows in zip(PARENTS, parents, strict=True)
        }

        past = deque((np.vstack([means, [np.nan] * 3])[earlier] for means in past), WINDOW)
        past.append(paths_of([frame])[0])
        paths = np.stack(past)
        if frame.groups is not None and has_groups(frame):
            labels = as_numpy(frame.groups)
        else:
            previous = carried("groups", np.where(earlier >= 0, earlier, parents[0]))
            labels = label_paths(frame, paths, previous, next_label)
        next_label = max(next_label, labels.max(initial=0) + 1)

        rigid, still = rigid_and_still(paths, labels)
        extras = {**lineage, **frame.extras, "rigid": rigid, "still": still}
        given, done = frame, frame.replace(ids=ids, groups=labels, extras=extras)
        yield done


def _with_columns(frame: Gaussians, columns: dict[str, str | None], where: str) -> Gaussians:
    named = {field: name for field, name in columns.items() if name is not None}
    for name in named.values():
        if name not in frame.extras:
            others = f"choose from {', '.join(frame.extras)}" if frame.extras else "it has no extra columns"
            raise InputError(f"{where} has no column {name!r}; {others}.")
    return frame.replace(**{field: frame.extras[name] for field, name in named.items()}) if named else frame


def _origins(step: Match) -> tuple[Rows, Rows]:
    """For each target row, the source row that it continues (N',), and those that made it (2, N')."""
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
    sources, targets = as_numpy(step.edges.sources), as_numpy(step.edges.targets)
    made = (step.plan.data > 0.5) & (earlier[targets] < 0)
    parents[1, targets[made]] = sources[made]
    parents[0, targets[made][::-1]] = sources[made][::-1]
    parents[1, parents[1] == parents[0]] = -1
    return earlier, parents


def _ids(frame: Gaussians, inherited: Rows, next_id: int) -> Rows:
    """The frame's own ids where they are usable, else those inherited, else new ones."""
    own = usable_ids(frame)
    ids = inherited
    if frame.ids is not None:
        given = as_numpy(frame.ids)
        own |= ~as_numpy(frame.valid) & (given >= 0)
        ids = np.where(own, given, np.where(np.isin(inherited, given[own]), -1, inherited))
    lacking = ids < 0
    ids[lacking] = max(next_id, ids.max(initial=-1) + 1) + np.arange(lacking.sum())
    return ids
