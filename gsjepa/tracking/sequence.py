"""The causal front end (eqs. 4 and 5): ids, lineage and motion groups for a whole sequence."""

from collections.abc import Iterator

import numpy as np
import torch

from gsjepa.errors import InputError
from gsjepa.matching import PARENTS, Match
from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.identity import usable_ids
from gsjepa.progress import Progress, silent
from gsjepa.scene import Gaussians, LazyFrames, Trajectory, as_trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.tracking.groups import WINDOW
from gsjepa.tracking.kinds import rigid_and_still
from gsjepa.tracking.labels import has_groups, label_rows
from gsjepa.tracking.paths import known_means
from gsjepa.tracking.steps import match_step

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
    columns = {"ids": id_column, "groups": group_column}
    past: list[Floats] = []
    given, next_id, next_label = None, 0, 1
    ids = labels = np.zeros(0, np.int64)
    lineage = dict.fromkeys(PARENTS, ids)
    for index in range(len(scene)):

        def report(*_: object, at: int = index) -> None:
            """A long match must be as easy to cancel as the sequence, without moving its progress bar."""
            progress("Tracking frames", at, len(scene))

        report()
        frame = _with_columns(scene[index], columns, f"Frame {index} of {scene.name}")
        earlier, parents = np.full(len(frame), -1), np.full((2, len(frame)), -1)
        if given is not None:
            earlier, parents = _origins(match_step(given, frame, report))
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
        given, past = frame, past[1 - WINDOW :]
        yield frame.replace(ids=ids, groups=labels, extras=lineage | frame.extras | kinds)


def _taken(values: np.ndarray, rows: Rows, missing: float = -1) -> np.ndarray:
    return np.insert(values, len(values), missing, 0).take(rows, 0)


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
    sources, targets = step.plan.tocoo().coords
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
        if own.all():
            return given
        ids = np.where(own, given, np.where(np.isin(inherited, given[own]), -1, inherited))
    lacking = ids < 0
    if lacking.any():
        ids = ids.copy()  # else frames share one array
        ids[lacking] = max(next_id, ids.max(initial=-1) + 1) + np.arange(lacking.sum())
    return ids
