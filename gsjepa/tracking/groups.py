"""Motion groups from the recent paths of the rows. They depend on no unit, axis, origin or row order."""

import numpy as np
from scipy.spatial import KDTree

from gsjepa.matching.arrays import Floats, Mask, Rows
from gsjepa.tracking.membership import assign
from gsjepa.tracking.parts import find_motions, fit_labelled, fit_patches
from gsjepa.tracking.paths import Extent, mean_travel
from gsjepa.tracking.rigid import moments_of

WINDOW = 5
"""How many frames, the present one included, decide the groups."""

_SAMPLE = 4096
_SHELLS = 48


def find_groups(paths: Floats, lots: Floats, previous: Rows | None = None, first_label: int = 1) -> Rows:
    """A label for each row of `paths` (T + 1, N, 3): oldest first, and NaN where a row was absent.

    Rows that stand still are group 0, and new groups count up from `first_label`, largest first. A row
    keeps its `previous` label (negative if it has none) for as long as that group's motion explains it.
    Large scenes are sampled by `lots` (N,), from `draw_lots`.
    """
    if paths.shape[1] == 0:
        return np.zeros(0, np.int64)
    previous = np.full(paths.shape[1], -1) if previous is None else previous
    extent = Extent.of(paths[-1])
    travel = mean_travel(paths) / extent.radius**2
    seen = ~np.isnan(travel)
    moves = travel > extent.rounding
    labels = np.where(seen & (previous < 0), 0, previous)
    if moves.sum() >= 3:
        moving = (
            paths if moves.all() else paths.compress(moves, 1),
            travel[moves],
            lots[moves],
            previous[moves],
        )
        labels[moves] = _group_moving(*moving, first_label, extent)
    elif moves.any():
        labels[moves & (previous <= 0)] = first_label
    return _fill_from_nearest(labels, paths[-1])


def draw_lots(colors: Floats, opacities: Floats) -> Floats:
    """(N,) numbers from 0 to 1 that look random, but that no change of geometry or order can alter."""
    mixed = colors.astype(np.float64) @ [1009.31, 2003.77, 3001.93] + 4001.57 * opacities.astype(np.float64)
    return mixed * np.pi - np.floor(mixed * np.pi)


def _sample_rows(means: Floats, extent: Extent, lots: Floats, among: Mask, most: int = _SAMPLE) -> Rows:
    """About `most` rows. Unlike every nth row, the choice survives reordering and rounding."""
    rows = np.flatnonzero(among)
    if len(rows) <= 3 * most:
        return rows
    drawn = rows[lots[rows] < most / len(rows)]
    if most / 2 < len(np.unique(lots[drawn])) and len(drawn) < 2 * most:
        return drawn
    # Too many rows look alike, so take thin shells about the centre.
    ranked = rows[np.argsort(np.square(extent.in_radii(means[rows])).sum(1))]
    return ranked[np.arange(len(rows)) * _SHELLS / len(rows) % 1 < most / len(rows)]


def _group_moving(
    paths: Floats, travel: Floats, lots: Floats, previous: Rows, first_label: int, extent: Extent
) -> Rows:
    sample = _sample_rows(paths[-1], extent, lots, np.ones(len(travel), bool))
    sampled = extent.in_radii(paths.take(sample, 1))
    patches = fit_patches(sampled, extent.rounding)
    # Most of a real scene only jitters, so look mainly where it moves.
    lively = travel > 6 * patches.noise
    if len(sample) < len(travel) and 0 < lively.mean() < 0.5:
        sample = np.concatenate(
            [
                _sample_rows(paths[-1], extent, lots, lively),
                _sample_rows(paths[-1], extent, lots, ~lively, _SAMPLE // 4),
            ]
        )
        sampled = extent.in_radii(paths.take(sample, 1))
        patches = fit_patches(sampled, patches.noise)
    moments = moments_of(sampled)

    names, sizes = np.unique(previous[sample], return_counts=True)
    names = names[(names > 0) & (sizes >= 3)]
    owners = np.where(np.isin(previous, names), np.searchsorted(names, previous) + 1, 0)
    inherited = (
        fit_labelled(moments, owners[sample] - 1, len(names), patches.noise) if len(names) else moments.T[:0]
    )
    motions = find_motions(moments, patches, inherited)

    chosen = assign(paths, extent, motions, patches.noise, sample, owners)
    sizes = np.bincount(chosen, minlength=len(motions))[1 + len(names) :]
    fresh = first_label + np.argsort(np.argsort(-sizes, kind="stable"))
    return np.concatenate([[0], names, fresh])[chosen]


def _fill_from_nearest(labels: Rows, means: Floats) -> Rows:
    """A row with no past joins the group of the nearest row that has one."""
    known = labels >= 0
    if not known.any():
        return np.zeros_like(labels)
    if not known.all():
        tree = KDTree(means[known], leafsize=32, balanced_tree=False, compact_nodes=False)
        labels[~known] = labels[known][tree.query(means[~known])[1]]
    return labels
