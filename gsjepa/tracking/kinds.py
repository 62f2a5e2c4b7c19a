"""Which motion groups are rigid and which are still, as the priors of eqs. 44 to 47 need to know.

Neighbours share motion but not noise. So a group is still if its neighbours' travel is unrelated, and rigid
if what its best rigid motion leaves over is unrelated, or next to nothing.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from gsjepa.geometry.fits import fit_rigid
from gsjepa.matching.arrays import Floats, Mask, Rows, spread_over, squared
from gsjepa.tracking.groups import mean_travel, normalised

_ROWS = 8192
_RELATED = 0.25  # the mean cosine between neighbours above which it is not noise
_BENT = 1e-3  # a rigid group's squared error, as a share of its squared travel


def rigid_and_still(paths: Floats, labels: Rows) -> tuple[Mask, Mask]:
    """Whether the group of each row of `paths` (T + 1, N, 3) is rigid, and still. With no past, neither."""
    seen = ~np.isnan(mean_travel(paths))
    if not seen.any():
        return seen, seen
    paths, rounding = normalised(paths[:, seen])
    names, index, sizes = np.unique(labels[seen], return_inverse=True, return_counts=True)
    # Small groups count in full, lest the sample miss them.
    small = np.flatnonzero(sizes[index] * _ROWS < 32 * len(index))
    rows = np.union1d(spread_over(len(index), _ROWS), small)
    now, past, index = paths[-1, rows], paths[:-1, rows], index[rows]

    def medians(vectors: Floats) -> Floats:
        return np.asarray(ndimage.median(squared(vectors), index, np.arange(len(names))))

    def side_by_side(vectors: Floats) -> Floats:
        return np.nan_to_num(np.concatenate(list(vectors), 1))

    fitted = index
    for _ in range(3):
        motions = np.stack([fit_rigid(now, then, fitted, len(names))[index, :3] for then in past])
        left = side_by_side(np.einsum("tnij,nj->tni", motions[..., :3], now) + motions[..., 3] - past)
        fitted = np.where(squared(left) <= 9 * medians(left)[index], index, -1)
    travel = side_by_side(now - past)

    apart = np.column_stack([now, index * (2 * np.ptp(now) + 1)])
    neighbours = KDTree(apart).query(apart, [2])[1][:, 0].clip(max=len(now) - 1)
    counts = np.maximum(np.bincount(index, minlength=len(names)), 1)

    def unrelated(vectors: Floats) -> Mask:
        directions = vectors / np.sqrt(squared(vectors) + rounding)[:, None]
        cosines = (directions * directions[neighbours]).sum(1) * (index[neighbours] == index)
        return np.bincount(index, cosines, len(names)) / counts < _RELATED + 0.5 / np.sqrt(counts + 3)

    exact = medians(left) <= _BENT * medians(travel)
    still = (medians(travel) <= len(past) * rounding) | (unrelated(travel) & ~exact)
    return np.isin(labels, names[still | exact | unrelated(left)]), np.isin(labels, names[still])
