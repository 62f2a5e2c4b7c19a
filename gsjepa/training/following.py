"""Tracks through a scene whose rows come and go: the forward-only target tracker of eq. 5."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy
from gsjepa.tracking import Tracker
from gsjepa.tracking.paths import known_means
from gsjepa.training.episodes import Tracks, spread_sample

# Enough to fit each group's motion well.
_FITTED_ROWS = 2048
# An edge of a plan with less mass than this starts no track.
_LEAST_MASS = 0.1


def followed(
    tracker: Tracker,
    at: int,
    context: int,
    end: int,
    slots: int,
    random: np.random.Generator,
) -> tuple[Tracks, int] | None:
    """Tracks from the history of frame `at` on towards frame `end`, and their frames of history.

    A split's heaviest child carries on its parent's track, and the others start their own. The first `slots`
    newborns of each group get tracks too. None where there is no history or no future to follow.
    """
    history = list(tracker.history(at, context))
    active = np.flatnonzero(as_numpy(history[-1].active))
    if len(history) < 2 or not len(active):
        return None
    labels = as_numpy(history[-1].columns()["groups"])
    sources = active[_lively_sample(history, active, labels[active], random)]
    origins, groups = np.arange(len(sources)), labels[sources]
    frames, rows, masses = history, [sources] * len(history), [np.ones(len(sources))] * len(history)
    for frame in range(at, end):
        match = tracker.match(frame, frame + 1)
        if match is None:
            break
        target = tracker.scene[frame + 1]
        parents, row, mass = _carried(match.plan, rows[-1], masses[-1], as_numpy(target.active))
        origins, groups = origins[parents], groups[parents]
        born = np.flatnonzero(as_numpy((match.unmatched_target > 0.5) & target.active)) if slots else row[:0]
        if len(born) and (row >= 0).any():
            means, alive = as_numpy(target.means), row >= 0
            _, nearest = KDTree(means[row[alive]]).query(means[born])
            for newborn, label in zip(born, groups[alive][nearest], strict=True):
                taken = len(np.unique(origins[(groups == label) & (origins < 0)]))
                if taken < slots:
                    origins, groups = np.append(origins, -1 - taken), np.append(groups, label)
                    row, mass = np.append(row, newborn), np.append(mass, 1)
        frames, rows, masses = [*frames, target], [*rows, row], [*masses, mass]
    if len(frames) == len(history):
        return None

    def padded(values: NDArray, filler: int) -> NDArray:
        return np.pad(values, (0, len(origins) - len(values)), constant_values=filler)

    places = np.stack([padded(row, -1) for row in rows])

    def tracked(name: str) -> NDArray:
        columns = (as_numpy(getattr(frame, name)) for frame in frames)
        return np.stack([column[row] for column, row in zip(columns, places.clip(0), strict=True)])

    present = tracked("active") & (places >= 0)
    means = np.where(present[..., None], tracked("means"), np.nan)
    looks = np.dstack([tracked("opacities"), tracked("colors")])
    mass = present * np.stack([padded(mass, 0) for mass in masses])
    return Tracks(means, tracked("quats"), tracked("scales"), looks, mass, origins, groups), len(history)


def _lively_sample(
    history: list[Gaussians], active: NDArray, labels: NDArray, random: np.random.Generator
) -> NDArray:
    """Places in `active`. Most of a real scene is still and teaches nothing, so what moves comes first."""
    x, y, z = (known_means(history[-1]) != known_means(history[-2])).T
    moving = np.flatnonzero((x | y | z)[active])
    some = moving[spread_sample(labels[moving], _FITTED_ROWS, random)]
    return np.union1d(some, spread_sample(labels, _FITTED_ROWS // 16, random))


def _carried(
    plan: csr_array, rows: NDArray, mass: NDArray, active: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """For the old tracks and then the new: the track each comes from, its next row or -1, and its mass."""
    edges = plan[rows.clip(0)].tocoo()
    carried = edges.data * mass[edges.row] * (rows[edges.row] >= 0) * active[edges.col]
    order = np.lexsort((-carried, edges.row))
    order = order[carried[order] > _LEAST_MASS]
    tracks, targets, carried = edges.row[order], edges.col[order], carried[order]
    heaviest = np.diff(tracks, prepend=-1) > 0
    next_rows, next_mass = np.full(len(rows), -1), np.zeros(len(rows))
    next_rows[tracks[heaviest]], next_mass[tracks[heaviest]] = targets[heaviest], carried[heaviest]
    others = ~heaviest
    return (
        np.r_[np.arange(len(rows)), tracks[others]],
        np.r_[next_rows, targets[others]],
        np.r_[next_mass, carried[others]],
    )
