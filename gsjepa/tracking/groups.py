"""Motion groups from the recent paths of the rows. They depend on no unit, axis, origin or row order."""

import numpy as np
from scipy.spatial import KDTree

from gsjepa.matching.arrays import Floats, Mask, Rows
from gsjepa.tracking.parts import find_motions, fit_labelled, fit_patches
from gsjepa.tracking.paths import mean_travel, normalised
from gsjepa.tracking.rigid import frames_seen, moments_of

WINDOW = 5
"""How many frames, the present one included, decide the groups."""

_SAMPLE = 4096
_SHELLS = 48
_CHUNK = 8192
_VOTERS = 8


def find_groups(paths: Floats, lots: Floats, previous: Rows | None = None, first_label: int = 1) -> Rows:
    """A label for each row of `paths` (T + 1, N, 3): oldest first, and NaN where a row was absent.

    Rows that stand still are group 0, and new groups count up from `first_label`, largest first. A row
    keeps its `previous` label (negative if it has none) for as long as that group's motion explains it.
    Large scenes are sampled by `lots` (N,), from `draw_lots`.
    """
    if paths.shape[1] == 0:
        return np.zeros(0, np.int64)
    previous = np.full(paths.shape[1], -1) if previous is None else previous
    paths, rounding = normalised(paths)
    travel = mean_travel(paths)
    seen = ~np.isnan(travel)
    moves = travel > rounding
    labels = np.where(seen & (previous < 0), 0, previous)
    if moves.sum() >= 3:
        moving = (
            paths if moves.all() else paths.compress(moves, 1),
            travel[moves],
            lots[moves],
            previous[moves],
        )
        labels[moves] = _group_moving(*moving, first_label, rounding)
    elif moves.any():
        labels[moves & (previous <= 0)] = first_label
    return _fill_from_nearest(labels, paths[-1])


def draw_lots(colors: Floats, opacities: Floats) -> Floats:
    """(N,) numbers from 0 to 1 that look random, but that no change of geometry or order can alter."""
    mixed = colors.astype(np.float64) @ [1009.31, 2003.77, 3001.93] + 4001.57 * opacities.astype(np.float64)
    return np.nan_to_num(mixed, posinf=0, neginf=0) * np.pi % 1


def sample_rows(paths: Floats, lots: Floats, among: Mask, most: int = _SAMPLE) -> Rows:
    """About `most` rows. Unlike every nth row, the choice survives reordering and rounding."""
    rows = np.flatnonzero(among)
    if len(rows) <= 3 * most:
        return rows
    drawn = rows[lots[rows] < most / len(rows)]
    if most / 2 < len(np.unique(lots[drawn])) and len(drawn) < 2 * most:
        return drawn
    # Too many rows look alike, so take thin shells about the centre.
    ranked = rows[np.argsort(np.square(paths[-1, rows]).sum(1))]
    return ranked[np.arange(len(rows)) * _SHELLS / len(rows) % 1 < most / len(rows)]


def _group_moving(
    paths: Floats, travel: Floats, lots: Floats, previous: Rows, first_label: int, rounding: float
) -> Rows:
    sample = sample_rows(paths, lots, np.ones(len(travel), bool))
    patches = fit_patches(paths.take(sample, 1), rounding)
    # Most of a real scene only jitters, so look mainly where it moves.
    lively = travel > 6 * patches.noise
    if len(sample) < len(travel) and 0 < lively.mean() < 0.5:
        sample = np.concatenate(
            [sample_rows(paths, lots, lively), sample_rows(paths, lots, ~lively, _SAMPLE // 4)]
        )
        patches = fit_patches(paths.take(sample, 1), patches.noise)
    moments = moments_of(paths.take(sample, 1))

    names, sizes = np.unique(previous[sample], return_counts=True)
    names = names[(names > 0) & (sizes >= 3)]
    owners = np.where(
        np.isin(previous, names), np.searchsorted(names, previous) + 1, np.where(previous, -1, 0)
    )
    inherited = (
        fit_labelled(moments, owners[sample] - 1, len(names), patches.noise) if len(names) else moments.T[:0]
    )
    motions = find_motions(moments, patches, inherited)

    chosen = _assign(paths, motions, patches.noise, sample, owners)
    sizes = np.bincount(chosen, minlength=len(motions))[1 + len(names) :]
    fresh = first_label + np.argsort(np.argsort(-sizes, kind="stable"))
    return np.concatenate([[0], names, fresh])[chosen]


def _assign(paths: Floats, motions: Floats, noise: float, sample: Rows, owners: Rows) -> Rows:
    """Each row's best motion. Where several fit, as on a hinge, its past label and neighbours decide."""

    def losses(rows: Rows | slice) -> Floats:
        moments = moments_of(paths[:, rows])
        seen = frames_seen(moments)
        loss = np.log(abs(motions @ moments) + noise * seen) * (1.5 + seen)
        loss[owners[rows], np.arange(len(seen))] -= (owners[rows] > 0) * 0.5 * (1.5 + seen)
        return loss - loss.min(0)

    votes = np.exp(-losses(sample)).T
    votes /= votes.sum(1, keepdims=True)
    tree = KDTree(paths[-1, sample])
    voters = range(1, int(np.clip(len(sample) // 8, 1, _VOTERS)) + 1)
    around = tree.query(tree.data, voters)[1]
    likelihood = votes
    for _ in range(3):
        prior = votes[around].mean(1) ** 2 + 0.003
        votes = likelihood * prior
        votes /= votes.sum(1, keepdims=True)
    prior = np.log(prior)

    chosen = np.empty(paths.shape[1], np.int64)
    for start in range(0, len(chosen), _CHUNK):
        rows = slice(start, start + _CHUNK)
        loss = losses(rows)
        best = loss.argmin(0)
        unsure = np.flatnonzero((loss < -prior.min()).sum(0) > 1)
        nearest = tree.query(paths[-1, rows][unsure])[1]
        best[unsure] = (loss[:, unsure].T - prior[nearest]).argmin(1)
        chosen[rows] = best
    return chosen


def _fill_from_nearest(labels: Rows, means: Floats) -> Rows:
    """A row with no past joins the group of the nearest row that has one."""
    known = labels >= 0
    if not known.any():
        return np.zeros_like(labels)
    if not known.all():
        tree = KDTree(means[known], leafsize=32, balanced_tree=False, compact_nodes=False)
        labels[~known] = labels[known][tree.query(means[~known])[1]]
    return labels
