"""The matcher works in NumPy on the CPU, so no gradient flows through a plan."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Floats = NDArray[np.floating]
Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]


def array(values: Tensor) -> np.ndarray:
    return values.numpy(force=True)


def spread_over(count: int, most: int) -> Rows:
    """Up to `most` of `count` rows, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def best_of_each(owners: Rows, costs: Floats, count: int) -> Rows:
    """(count,) the entry of least cost that each owner has, or -1."""
    least = np.full(count, np.inf, costs.dtype)
    np.minimum.at(least, owners, costs)
    winners = np.flatnonzero(costs == least[owners])
    best = np.full(count, -1)
    best[owners[winners]] = winners
    return best


def squared(vectors: Floats) -> Floats:
    """(..., D) -> (...)."""
    return np.einsum("...i,...i->...", vectors, vectors)


def in_parallel(kernel: Callable[..., None], count: int, *arguments: Any, grain: int = 1024) -> None:
    """Calls `kernel(start, stop, *arguments)` over `count` items. The result never depends on the threads."""
    parts = min(count // grain, 4 * torch.get_num_threads())
    if parts < 2 or torch.get_num_threads() < 2:
        kernel(0, count, *arguments)
        return
    cuts = [count * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(lambda start, stop: kernel(start, stop, *arguments), cuts[:-1], cuts[1:]))
