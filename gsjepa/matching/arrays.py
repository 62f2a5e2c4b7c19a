"""The matcher works in NumPy on the CPU, so no gradient flows through a plan."""

import numpy as np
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
