"""The matcher works in NumPy on the CPU, so no gradient flows through a plan."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]


def spread_over(count: int, most: int) -> Rows:
    """Up to `most` of `count` rows, evenly spaced."""
    return np.arange(count) if count <= most else np.linspace(0, count - 1, most).astype(np.int64)


def best_of_each(owners: Rows, costs: Floats, count: int) -> Rows:
    """(count,) the entry of least cost that each owner has, or -1."""
    least = np.full(count, np.inf, costs.dtype)
    np.minimum.at(least, owners, costs)
    winners = np.flatnonzero(costs == least[owners])
    best = np.full(count, -1)
    best[owners[winners]] = winners
    return best


def mutual_best(sources: Rows, targets: Rows, costs: Floats, rounds: int) -> Rows:
    """The edges of a greedy one-to-one matching: in each round, those that both their free ends like best."""
    counts = sources.max(initial=0) + 1, targets.max(initial=0) + 1
    chosen, free = [np.zeros(0, np.int64)], np.arange(len(costs))
    for _ in range(rounds):
        if not len(free):
            break
        starts, ends, prices = sources[free], targets[free], costs[free]
        best = best_of_each(starts, prices, counts[0])
        best = best[best >= 0]
        best = best[best_of_each(ends, prices, counts[1])[ends[best]] == best]
        chosen.append(free[best])
        taken = np.zeros(counts[0], bool), np.zeros(counts[1], bool)
        taken[0][starts[best]], taken[1][ends[best]] = True, True
        free = free[~(taken[0][starts] | taken[1][ends])]
    return np.concatenate(chosen)


def quantile(values: Floats, share: float) -> Any:
    """Along the first axis, without interpolation. NumPy's own costs ten times as much on small arrays."""
    rank = int(share * len(values))
    return np.partition(values, rank, 0)[rank]


def squared(vectors: Floats) -> Floats:
    """(..., D) -> (...)."""
    return np.einsum("...i,...i->...", vectors, vectors)
