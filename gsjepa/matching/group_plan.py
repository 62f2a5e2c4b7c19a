"""Correspondence between motion groups (eq. 55)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy

# Labels persist when this share of the mass stays under its label.
_PERSISTENT = 0.8
_CHANGE_OF_GROUP = 5.0  # nats


def labels_of(state: Gaussians) -> tuple[Rows, Rows]:
    """The sorted labels of the valid rows (M,), and each row's place among them (N,)."""
    valid = as_numpy(state.valid)
    groups = np.zeros(len(state), np.int64) if state.groups is None else as_numpy(state.groups)
    labels = np.unique(groups[valid])
    return labels, np.searchsorted(labels, groups) * valid


def plan_between_groups(a: Gaussians, b: Gaussians, sources: Rows, targets: Rows, mass: Floats) -> csr_array:
    """(M, M') from edges between rows: hard where labels persist, else shares of the larger group."""
    (labels_a, index_a), (labels_b, index_b) = labels_of(a), labels_of(b)
    shape = len(labels_a), len(labels_b)
    starts, ends = index_a[sources], index_b[targets]
    if mass[labels_a[starts] == labels_b[ends]].sum() > _PERSISTENT * mass.sum():
        _, rows, columns = np.intersect1d(labels_a, labels_b, return_indices=True)
        return csr_array((np.ones(len(rows)), (rows, columns)), shape)
    flow = csr_array((mass, (starts, ends)), shape).tocoo()
    flow.data /= np.maximum(flow.sum(1)[flow.row], flow.sum(0)[flow.col])
    return flow.tocsr()


@dataclass(frozen=True)
class GroupCosts:
    """The group term of eq. 60, between chosen rows of two states. It is 0 until it has been `learned`."""

    a: Gaussians
    b: Gaussians
    rows_a: Rows
    rows_b: Rows
    _table: tuple[csr_array, Rows, Rows] | None = None  # compatibility, and the group of each chosen row

    def learned(self, sources: Rows, targets: Rows) -> "GroupCosts":
        """With the compatibility that follows from the plan between the groups of these pairs."""
        if self.a.groups is None or self.b.groups is None or not len(sources):
            return self
        ends = self.rows_a[sources], self.rows_b[targets]
        plan = plan_between_groups(self.a, self.b, *ends, np.ones(len(sources))).tocoo()
        # A group is fully compatible with its best counterpart, however the two states were cut up.
        plan.data /= np.minimum(*(plan.max(1 - axis).toarray().ravel()[plan.coords[axis]] for axis in (0, 1)))
        table = plan.tocsr(), labels_of(self.a)[1][self.rows_a], labels_of(self.b)[1][self.rows_b]
        return replace(self, _table=table)

    def between(self, sources: Rows, targets: Rows) -> Floats:
        if self._table is None or not len(sources):
            return np.zeros(len(sources))
        compatibility, index_a, index_b = self._table
        return _CHANGE_OF_GROUP * (1 - compatibility[index_a[sources], index_b[targets]])
