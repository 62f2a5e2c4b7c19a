"""In a large scene only some Gaussians, the anchors, get tokens (eq. 9); the others share them.

What is shared is not a displacement but a filter, which each Gaussian applies to its own history. It comes
from the anchors of the same group whose histories are about as rough, so a forecast does not depend on the
order of the rows, and hardly on which of them are anchors.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gsjepa.model.small_matrices import kernel
from gsjepa.model.threads import over_rows

MAX_ANCHORS = 1536

_KNOTS = 8
# How far a knot with few anchors leans on its whole group.
_GROUP_PRIOR = 0.02


def choose_anchors(index: NDArray, key: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """Rows at even ranks of `key` (0..1) in each group, and for every row the anchor nearest in rank."""
    rows = np.flatnonzero(index >= 0)
    tokens = np.zeros(len(index), np.int64)
    if len(rows) <= MAX_ANCHORS:
        tokens[rows] = np.arange(len(rows))
        return rows, tokens
    rows = rows[np.argsort(index[rows] + 0.999 * key[rows].astype(np.float64))]
    sizes = np.bincount(index[rows], minlength=count)
    quotas = np.minimum(np.ceil(MAX_ANCHORS * np.sqrt(sizes) / np.sqrt(sizes).sum()).astype(np.int64), sizes)
    first_row, first_anchor = np.cumsum(sizes) - sizes, np.cumsum(quotas) - quotas
    group = index[rows]
    tokens[rows] = (
        first_anchor[group] + (np.arange(len(rows)) - first_row[group]) * quotas[group] // sizes[group]
    )
    group = np.repeat(np.arange(count), quotas)
    ranks = (np.arange(len(group)) - first_anchor[group] + 0.5) * sizes[group] / quotas[group]
    return rows[first_row[group] + ranks.astype(np.int64)], tokens


@dataclass(frozen=True)
class Shared:
    """One signal of every row, ready for the anchors' filters."""

    steps: NDArray  # (N, S, D), oldest first
    index: NDArray  # (N,) groups; negative for rows that stay as they are
    roughness: NDArray  # (N,) 0..1
    speeds: NDArray  # (N,)

    @classmethod
    def of(cls, steps: NDArray, index: NDArray) -> "Shared":
        roughness, speeds = np.zeros((2, len(steps)), np.float32)
        over_rows(_measure, len(steps), steps, roughness, speeds)
        return cls(steps, index, roughness, speeds)

    def travel(self, anchors: NDArray, filters: NDArray, count: int) -> NDArray:
        """(N, D) from the anchors' filters (K, S), which take the newest step first."""
        result = np.zeros((len(self.steps), self.steps.shape[2]), np.float32)
        if len(anchors) == np.count_nonzero(self.index >= 0):
            result[anchors] = np.einsum("ks,ksd->kd", filters, self.steps[anchors, ::-1])
            return result
        closeness = np.maximum(
            1 - np.abs((_KNOTS - 1) * self.roughness[anchors, None] - np.arange(_KNOTS)), 0
        )
        weights = (closeness + _GROUP_PRIOR) * (self.speeds[anchors, None].astype(np.float64) + 1e-30)
        table, totals = np.zeros((count, _KNOTS, filters.shape[1])), np.full((count, _KNOTS), 1e-300)
        np.add.at(table, self.index[anchors], weights[..., None] * filters[:, None, ::-1])
        np.add.at(totals, self.index[anchors], weights)
        over_rows(
            _filter, len(result), self.steps, self.index, self.roughness, table / totals[..., None], result
        )
        return result


@kernel
def _measure(start: int, stop: int, steps: NDArray, roughness: NDArray, speeds: NDArray) -> None:
    """Roughness is the size of the steps' changes against their own, from a fiftieth (0) to double (1)."""
    for row in range(start, stop):
        size, change = 0.0, 0.0
        for step in range(steps.shape[1]):
            for axis in range(steps.shape[2]):
                value = np.float64(steps[row, step, axis])
                size += value**2
                change += (value - steps[row, max(step - 1, 0), axis]) ** 2
        speeds[row] = np.sqrt(size)
        if change > 0:
            roughness[row] = min(max(np.log(2500 * change / size) / np.log(1e4), 0), 1)


@kernel
def _filter(
    start: int, stop: int, steps: NDArray, index: NDArray, roughness: NDArray, table: NDArray, result: NDArray
) -> None:
    for row in range(start, stop):
        if index[row] >= 0:
            place = (_KNOTS - 1) * roughness[row]
            knot = min(int(place), _KNOTS - 2)
            for step in range(steps.shape[1]):
                low, high = table[index[row], knot, step], table[index[row], knot + 1, step]
                for axis in range(steps.shape[2]):
                    result[row, axis] += (low + (place - knot) * (high - low)) * steps[row, step, axis]
