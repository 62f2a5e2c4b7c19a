"""Correspondence between motion groups (eq. 55)."""

import numpy as np
from scipy.sparse import csr_array

from gsjepa.matching.arrays import Floats, Rows, array
from gsjepa.scene import Gaussians

# Labels persist when this share of the mass stays under its label.
_PERSISTENT = 0.95


def labels_of(state: Gaussians) -> tuple[Rows, Rows]:
    """The sorted labels of the valid rows (M,), and each row's place among them (N,)."""
    valid = array(state.valid)
    groups = np.zeros(len(state), np.int64) if state.groups is None else array(state.groups)
    labels = np.unique(groups[valid])
    return labels, np.searchsorted(labels, groups) * valid


def plan_between_groups(a: Gaussians, b: Gaussians, sources: Rows, targets: Rows, mass: Floats) -> csr_array:
    """(M, M') from edges between rows: hard where labels persist, else the share of the larger group's mass."""
    (labels_a, index_a), (labels_b, index_b) = labels_of(a), labels_of(b)
    shape = len(labels_a), len(labels_b)
    starts, ends = index_a[sources], index_b[targets]
    if mass[labels_a[starts] == labels_b[ends]].sum() > _PERSISTENT * mass.sum():
        _, rows, columns = np.intersect1d(labels_a, labels_b, return_indices=True)
        return csr_array((np.ones(len(rows)), (rows, columns)), shape)
    flow = csr_array((mass, (starts, ends)), shape).tocoo()
    flow.data /= np.maximum(flow.sum(1)[flow.row], flow.sum(0)[flow.col])
    return flow.tocsr()
