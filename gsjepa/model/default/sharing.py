"""In a large scene only some Gaussians, the anchors, get tokens (eq. 9); the others share them.

What is shared is not a displacement but a filter, which each Gaussian applies to its own history. It comes
from the anchors of the same group whose histories are about as rough, so a forecast does not depend on the
order of the rows, and hardly on which of them are anchors.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import comb

from gsjepa.model.small_matrices import kernel
from gsjepa.threads import in_parallel

# Up to this many moving Gaussians each have a token. More share about this many, and one for each rare kind.
_OWN_TOKENS = 1024
_ANCHORS = 448

# Roughness runs over this many knots, from the first of these sizes of a high difference to the second.
_KNOTS = 10
_SMOOTHEST, _ROUGHEST = 1e-3, 16.0
_DIFFERENCE = 4
# Rows past this knot are rough in many ways, and a borrowed filter may not suit them. So it can take them
# no faster than this many times their own speed.
_ROUGH, _FASTEST = 4, 2


@dataclass(frozen=True)
class Shared:
    """One signal of every row, ready for the anchors' filters."""

    steps: NDArray  # (N, S, D), oldest first
    index: NDArray  # (N,) groups; negative for rows that stay as they are
    roughness: NDArray  # (N,) a place among the knots
    speeds: NDArray  # (N,)

    @classmethod
    def of(cls, steps: NDArray, index: NDArray) -> "Shared":
        """Filters for smooth motion magnify high differences, so those decide who may share one."""
        order = min(_DIFFERENCE, steps.shape[1] - 1)
        stencil = comb(order, np.arange(order + 1)) * (-1) ** np.arange(order + 1)
        roughness, speeds = np.zeros((2, len(steps)), np.float32)
        in_parallel(_measure, len(steps), steps, stencil, roughness, speeds)
        return cls(steps, index, roughness, speeds)

    def travel(self, anchors: NDArray, filters: NDArray, count: int, horizon: int) -> NDArray:
        """(N, D) over `horizon` frames, by the anchors' filters (K, S), which take the newest step first."""
        result = np.zeros((len(self.steps), self.steps.shape[2]), np.float32)
        if len(anchors) == np.count_nonzero(self.index >= 0):
            result[anchors] = np.einsum("ks,ksd->kd", filters, self.steps[anchors, ::-1])
            return result
        closeness = np.exp(-3 * (self.roughness[anchors, None] - np.arange(_KNOTS, dtype=float)) ** 2)
        weights = closeness * (self.speeds[anchors, None].astype(np.float64) + 1e-30)
        members = csr_array(
            (np.ones(len(anchors)), (self.index[anchors], np.arange(len(anchors)))), (count, len(anchors))
        )
        sums = members @ (weights[..., None] * filters[:, None, ::-1]).reshape(len(anchors), -1)
        table = sums.reshape(count, _KNOTS, -1) / (members @ weights + 1e-300)[..., None]
        in_parallel(_filter, len(result), self.steps, self.index, self.roughness, table, result, grain=20_000)
        lengths = np.sqrt(np.einsum("nd,nd->n", result, result))
        limits = _FASTEST * horizon * self.speeds
        flung = np.flatnonzero((lengths > limits) & (self.roughness > _ROUGH))
        result[flung] *= (limits[flung] / lengths[flung])[:, None]
        return result


def choose_anchors(wobbles: Shared, strains: Shared, key: NDArray) -> tuple[NDArray, NDArray]:
    """The anchors' rows, and the anchor that stands for each row.

    Rows of one group and roughness are a kind. Each kind has anchors, at even ranks of `key` (N,), 0..1.
    """
    rows = np.flatnonzero(wobbles.index >= 0)
    tokens = np.zeros(len(key), np.int64)
    if len(rows) <= _OWN_TOKENS:
        tokens[rows] = np.arange(len(rows))
        return rows, tokens
    kinds = (wobbles.index * _KNOTS + wobbles.roughness.astype(int)) * _KNOTS + strains.roughness.astype(int)
    rows = rows[np.argsort(kinds[rows] + 0.999 * key[rows].astype(np.float64))]
    first_row = np.flatnonzero(np.diff(kinds[rows], prepend=-1))
    sizes = np.diff(first_row, append=len(rows))
    quotas = np.minimum(np.ceil(_ANCHORS * sizes**0.75 / (sizes**0.75).sum()).astype(np.int64), sizes)
    first_anchor = np.cumsum(quotas) - quotas
    kind = np.arange(len(sizes)).repeat(sizes)
    tokens[rows] = first_anchor[kind] + (np.arange(len(rows)) - first_row[kind]) * quotas[kind] // sizes[kind]
    kind = np.arange(len(sizes)).repeat(quotas)
    ranks = (np.arange(len(kind)) - first_anchor[kind] + 0.5) * sizes[kind] / quotas[kind]
    return rows[first_row[kind] + ranks.astype(np.int64)], tokens


@kernel
def _measure(
    start: int, stop: int, steps: NDArray, stencil: NDArray, roughness: NDArray, speeds: NDArray
) -> None:
    _, length, dimensions = steps.shape
    places = length + 1 - len(stencil)
    for row in range(start, stop):
        size, change = 0.0, 0.0
        for axis in range(dimensions):
            for step in range(length):
                size += np.float64(steps[row, step, axis]) ** 2 / length
            for step in range(places):
                difference = 0.0
                for lag in range(len(stencil)):
                    difference += stencil[lag] * steps[row, step + lag, axis]
                change += difference**2 / places
        speeds[row] = np.sqrt(size)
        if change > 0:
            share = np.log(np.sqrt(change / size) / _SMOOTHEST) / np.log(_ROUGHEST / _SMOOTHEST)
            roughness[row] = (_KNOTS - 1) * min(max(share, 0), 0.999)


@kernel
def _filter(
    start: int, stop: int, steps: NDArray, index: NDArray, roughness: NDArray, table: NDArray, result: NDArray
) -> None:
    for row in range(start, stop):
        if index[row] >= 0:
            knot = int(roughness[row])
            for step in range(steps.shape[1]):
                low, high = table[index[row], knot, step], table[index[row], knot + 1, step]
                weight = low + (roughness[row] - knot) * (high - low)
                for axis in range(steps.shape[2]):
                    result[row, axis] += weight * steps[row, step, axis]
