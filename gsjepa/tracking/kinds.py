"""Which motion groups are rigid and which are still, as the priors of eqs. 44 to 47 need to know."""

import numpy as np
from scipy.sparse import csr_array

from gsjepa.matching.arrays import Floats, Mask, Rows
from gsjepa.tracking.groups import mean_travel, normalised, sample_rows
from gsjepa.tracking.parts import fit_patches
from gsjepa.tracking.rigid import fit_motions, frames_seen, moments_of

_ROWS = 16384
_NOISY = 3.0  # squared errors within this many times the noise are noise
_BENT = 1e-4  # a rigid group's squared error, as a share of its squared travel


def rigid_and_still(paths: Floats, labels: Rows) -> tuple[Mask, Mask]:
    """For each row of `paths` (T + 1, N, 3), whether its group is rigid, and still. With no past it is neither."""
    names, owners = np.unique(labels, return_inverse=True)
    seen = ~np.isnan(mean_travel(paths))
    if not seen.any():
        return seen, seen
    paths, rounding = normalised(paths[:, seen])
    index, travel = owners[seen], mean_travel(paths)
    everywhere = np.ones(len(travel), bool)
    sizes = np.bincount(index, minlength=len(names))
    # Small groups count in full, lest the sample miss them.
    rows = np.union1d(
        sample_rows(paths, everywhere, _ROWS), np.flatnonzero(sizes[index] * _ROWS < 32 * len(index))
    )
    moving = sample_rows(paths, travel > rounding)
    noise = fit_patches(paths[:, moving], rounding).noise if len(moving) > 3 else rounding

    moments, index = moments_of(paths[:, rows]), index[rows]
    weights = np.ones(len(rows))
    for _ in range(3):
        member = csr_array((weights, (index, np.arange(len(rows)))), (len(names), len(rows)))
        errors = abs(np.einsum("nf,fn->n", fit_motions(member @ moments.T)[index], moments))
        errors /= frames_seen(moments)
        weights = 1 / (errors + _NOISY * noise)

    def mostly(holds: Mask) -> Mask:
        return np.bincount(index, holds, len(names)) > 0.6 * np.bincount(index, minlength=len(names))

    still = mostly(travel[rows] <= _NOISY * noise) & mostly(travel[rows] <= 2 * _NOISY * errors + rounding)
    rigid = still | mostly(errors <= _NOISY * noise + _BENT * travel[rows])
    return rigid[owners], still[owners]
