"""Identity that needs no transport: persistent ids (eq. 54), or row numbers."""

import numpy as np

from gsjepa.matching.arrays import Mask, Rows
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy

PARENTS = ("parent_a", "parent_b")
"""The extra columns that hold the ids of the rows that a row was made from, or -1."""

TRUE_ID = "true_id"
"""The extra column that holds the ids of a state whose `ids` are partly hidden."""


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
