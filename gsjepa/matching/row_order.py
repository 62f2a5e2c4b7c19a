"""Whether two states list the same Gaussians in the same order. Equal counts do not prove it."""

import numpy as np
from scipy.spatial import KDTree

from gsjepa.matching.arrays import Floats, Mask, Rows, spread_over
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy

_CHECKED_ROWS = 2000
_NEIGHBOURS = 8
_STRAYS = 0.004  # the share of rows that may leave their neighbours, as floaters do


def rows_are_identities(a: Gaussians, b: Gaussians) -> bool:
    """Whether row i of `a` is row i of `b`: nearly every row keeps its looks or moves with its neighbours."""
    if len(a) != len(b):
        return False
    both = as_numpy(a.valid) & as_numpy(b.valid)
    if both.sum() < 2:
        return bool(both.any())
    if not both.all():
        a, b = a[both], b[both]
    return (
        np.array_equal(as_numpy(a.means), as_numpy(b.means))
        or _share_a_fingerprint(a, b)
        or _rows_cohere(a, b, by_looks=True)
    )


def rows_are_surely_identities(a: Gaussians, b: Gaussians) -> bool:
    """As in a deformation field: every row keeps an attribute exactly, and moves with its neighbours."""
    whole = len(a) == len(b) > 1 and bool(a.active.all()) and bool(b.active.all())
    return whole and _share_a_fingerprint(a, b) and _rows_cohere(a, b, by_looks=False)


def _share_a_fingerprint(a: Gaussians, b: Gaussians) -> bool:
    """Whether an attribute is unchanged in every row, and differs between most rows."""
    rows = spread_over(len(a) - 1, _CHECKED_ROWS)
    for name in ("opacities", "colors", "scales"):
        before, after = (as_numpy(getattr(state, name)).reshape(len(a), -1) for state in (a, b))
        if (before[rows] != before[rows + 1]).any(1).mean() > 0.8 and np.array_equal(before, after):
            return True
    return False


def _rows_cohere(a: Gaussians, b: Gaussians, by_looks: bool) -> bool:
    before, after = as_numpy(a.means).astype(np.float64), as_numpy(b.means).astype(np.float64)
    rows = spread_over(len(a), _CHECKED_ROWS)
    count = min(_NEIGHBOURS, max(len(a) // 6, 2), len(a) - 1)
    tree = KDTree(before, leafsize=64, balanced_tree=False, compact_nodes=False)
    apart, neighbours = tree.query(before[rows], range(2, count + 2))
    stretches = np.sort(abs(np.linalg.norm(after[neighbours] - after[rows, None], axis=2) - apart))
    # One neighbour is enough: the others may belong to a part that moves past.
    stretch = stretches[:, 0]
    kept = stretch <= apart.mean(1) * (0.7 if len(a) > 100 else 0.3)  # few rows could all pass by chance
    if by_looks:
        kept |= _keeps_its_looks(a, b, rows, neighbours)
    # Noise may outdo the spacing, but unlike a reordering it has no long jumps.
    noise = np.median(stretches)
    radius = np.median(np.linalg.norm(before[rows] - np.median(before[rows], 0), axis=1))
    if noise < 0.15 * radius and np.quantile(stretches, 0.9) < 3 * noise:
        kept |= stretch <= 3 * noise
    return bool((~kept).mean() <= _STRAYS)


def _keeps_its_looks(a: Gaussians, b: Gaussians, rows: Rows, neighbours: Rows) -> Mask:
    def looks(state: Gaussians, chosen: Rows) -> Floats:
        sizes = np.log(np.sort(abs(as_numpy(state.scales)[chosen])) + 1e-30)
        return np.concatenate(
            [sizes, as_numpy(state.colors)[chosen], as_numpy(state.opacities)[chosen][..., None]], -1
        )

    own = looks(a, rows)
    change, rivals = abs(looks(b, rows) - own), abs(looks(b, neighbours) - own[:, None])
    typical = rivals.mean((0, 1))
    weights = (typical > 1e-4) / np.maximum(
        typical * np.maximum(change.mean(0), 0.05 * typical), 1e-12
    ) ** 0.5
    return change @ weights < 0.5 * np.median(rivals @ weights, 1)
