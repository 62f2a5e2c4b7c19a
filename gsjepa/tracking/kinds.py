"""Which motion groups are rigid and which are still, as the priors of eqs. 44 to 47 need to know.

Neighbours share motion but not noise. So a group is still if its neighbours' travel is unrelated, and rigid
if what its best rigid motion leaves over is unrelated, or next to nothing.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from gsjepa.geometry.fits import fit_rigid
from gsjepa.matching.arrays import Floats, Mask, Rows, squared
from gsjepa.tracking.paths import Extent

_ROWS, _LEAST_ROWS = 4096, 32  # looked at in all, and in each group
_RELATED = 0.25  # the mean cosine between neighbours above which it is not noise
_BENT = 1e-3  # a rigid group's squared error, as a share of its squared travel


def rigid_and_still(means: Sequence[Floats], labels: Rows) -> tuple[Mask, Mask]:
    """Whether each row's group is rigid, and still, along its path `means`. With no past, neither."""
    present = [~np.isnan(frame[:, 0]) for frame in means]
    seen = np.flatnonzero(present[-1] & np.any(present[:-1], 0))
    if not len(seen):
        return np.zeros(len(labels), bool), np.zeros(len(labels), bool)
    names, rows, sizes = _sample(seen, labels)
    index = np.arange(len(names)).repeat(sizes)
    extent = Extent.of(means[-1][rows])
    paths, rounding = extent.in_radii(np.stack([frame.take(rows, 0) for frame in means])), extent.rounding
    now, past, middles = paths[-1], paths[:-1], np.cumsum(sizes) - (sizes + 1) // 2

    def medians(vectors: Floats) -> Floats:
        values = squared(vectors)
        order = np.argsort(values)
        return values[order[np.argsort(index[order], kind="stable")[middles]]]

    def side_by_side(frames: Floats) -> Floats:
        vectors = np.concatenate(list(frames), 1)
        return np.where(np.isnan(vectors), 0, vectors)

    fitted, lifted = index, np.insert(now, 3, 1, axis=1)
    for _ in range(3):
        motions = np.concatenate([fit_rigid(now, then, fitted, len(names))[:, :3] for then in past], 1)
        moved = np.einsum("nij,nj->ni", motions.repeat(sizes, 0), lifted)
        left = side_by_side(moved.reshape(len(now), -1, 3).swapaxes(0, 1) - past)
        fitted = np.where(squared(left) <= 9 * medians(left)[index], index, -1)
    travel = side_by_side(now - past)

    apart = np.column_stack([now, index * (2 * np.ptp(now) + 1)])
    neighbours = KDTree(apart, balanced_tree=False).query(apart, [2])[1][:, 0].clip(max=len(now) - 1)

    def unrelated(vectors: Floats) -> Mask:
        directions = vectors / np.sqrt(squared(vectors) + rounding)[:, None]
        cosines = np.einsum("ni,ni->n", directions, directions[neighbours]) * (index[neighbours] == index)
        return np.bincount(index, cosines) / sizes < _RELATED + 0.5 / np.sqrt(sizes + 3)

    error, distance = medians(left), medians(travel)
    exact = error <= _BENT * distance
    still = (distance <= len(past) * rounding) | (unrelated(travel) & ~exact)
    return np.isin(labels, names[still | exact | unrelated(left)]), np.isin(labels, names[still])


def _sample(rows: Rows, labels: Rows) -> tuple[Rows, Rows, Rows]:
    """The labels (M,) among `rows`, some rows of each in that order, and how many (M,)."""
    rows = rows[np.argsort(labels[rows], kind="stable")]
    ordered = labels[rows]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    whole = np.diff(starts, append=len(rows))
    sizes = np.minimum(whole, np.maximum(whole * _ROWS // len(rows), _LEAST_ROWS))
    ranks = np.arange(sizes.sum()) - (np.cumsum(sizes) - sizes).repeat(sizes)
    return (
        ordered[starts],
        rows[starts.repeat(sizes) + ranks * whole.repeat(sizes) // sizes.repeat(sizes)],
        sizes,
    )
