"""Identity that needs no transport: persistent ids (eq. 54), and rows that keep their order."""

import numpy as np
import torch
from scipy.spatial import KDTree

from gsjepa.matching.arrays import Floats, Mask, Rows, spread_over
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy

_CHECKED_ROWS = 2000
_NEIGHBOURS = 8
_STRAYS = 0.004  # the share of rows that may leave their neighbours, as floaters do


def usable_ids(state: Gaussians) -> Mask:
    """(N,) the valid rows whose id is present and is theirs alone."""
    if state.ids is None:
        return np.zeros(len(state), bool)
    ids = as_numpy(state.ids)
    usable = as_numpy(state.valid) & (ids >= 0)
    if (ids[1:] > ids[:-1]).all():
        return usable
    ordered = np.sort(ids[usable])
    return usable & ~np.isin(ids, ordered[1:][ordered[1:] == ordered[:-1]])


def rows_with_ids(state: Gaussians, wanted: Rows) -> Rows:
    """The row of `state` that has each wanted id, where that id is usable; else -1."""
    rows = np.flatnonzero(usable_ids(state))
    if state.ids is None or not len(rows):
        return np.full(len(wanted), -1)
    offered = as_numpy(state.ids)[rows]
    if offered.max() < 16 * len(state):  # a table is several times faster than sorting
        table = np.full(offered.max() + 2, -1)
        table[offered] = rows
        return table[wanted.clip(-1, len(table) - 1)]
    order = np.argsort(offered)
    places = order[np.searchsorted(offered[order], wanted).clip(max=len(order) - 1)]
    return np.where(offered[places] == wanted, rows[places], -1)


def persistent_partners(a: Gaussians, b: Gaussians) -> Rows:
    """(N,) the row of `b` that has each row's id, where that id is usable in both; else -1."""
    if a.ids is None or b.ids is None:
        return np.full(len(a), -1)
    if np.array_equal(as_numpy(a.ids), as_numpy(b.ids)):
        return np.where(usable_ids(a) & usable_ids(b), np.arange(len(a)), -1)
    return rows_with_ids(b, np.where(usable_ids(a), as_numpy(a.ids), -1))


def living_partners(a: Gaussians, b: Gaussians, partners: Rows) -> Rows:
    """`partners`, less those that have ceased to exist."""
    if b.existence is None:
        return partners
    return np.where(as_numpy(a.active) & np.append(~as_numpy(b.active), False)[partners], -1, partners)


def same_rows(a: Gaussians, b: Gaussians) -> Rows:
    """(N,) each row's own number, where that row is valid in both states; else -1."""
    shared = min(len(a), len(b))
    partners = np.full(len(a), -1)
    partners[:shared] = np.where(
        as_numpy(a.valid)[:shared] & as_numpy(b.valid)[:shared], np.arange(shared), -1
    )
    return partners


def rows_are_identities(a: Gaussians, b: Gaussians) -> bool:
    """Whether row i of `a` is row i of `b`: nearly every row keeps its looks or moves with its neighbours."""
    if len(a) != len(b):
        return False
    both = as_numpy(a.valid) & as_numpy(b.valid)
    if both.sum() < 2:
        return bool(both.any())
    if not both.all():
        a, b = a[both], b[both]
    if torch.equal(a.means, b.means) or any(
        _is_a_fingerprint(getattr(a, name), getattr(b, name)) for name in ("opacities", "colors", "scales")
    ):
        return True

    before, after = as_numpy(a.means).astype(np.float64), as_numpy(b.means).astype(np.float64)
    rows = spread_over(len(a), _CHECKED_ROWS)
    count = min(_NEIGHBOURS, max(len(a) // 6, 2), len(a) - 1)
    tree = KDTree(before, leafsize=64, balanced_tree=False, compact_nodes=False)
    apart, neighbours = tree.query(before[rows], range(2, count + 2))
    stretches = np.sort(abs(np.linalg.norm(after[neighbours] - after[rows, None], axis=2) - apart))
    # One neighbour is enough: the others may belong to a part that moves past.
    stretch = stretches[:, 0]
    kept = stretch <= apart.mean(1) * (0.7 if len(a) > 100 else 0.3)  # few rows could all pass by chance
    kept |= _keeps_its_looks(a, b, rows, neighbours)
    # Noise may outdo the spacing, but unlike a reordering it has no long jumps.
    noise = np.median(stretches)
    radius = np.median(np.linalg.norm(before[rows] - np.median(before[rows], 0), axis=1))
    if noise < 0.15 * radius and np.quantile(stretches, 0.9) < 3 * noise:
        kept |= stretch <= 3 * noise
    return bool((~kept).mean() <= _STRAYS)


def _is_a_fingerprint(before: torch.Tensor, after: torch.Tensor) -> bool:
    """An attribute that is unchanged in every row, and differs between most rows."""
    if not torch.equal(before, after):
        return False
    rows = spread_over(len(before) - 1, _CHECKED_ROWS)
    values = as_numpy(before).reshape(len(before), -1)
    return bool((values[rows] != values[rows + 1]).any(1).mean() > 0.8)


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
