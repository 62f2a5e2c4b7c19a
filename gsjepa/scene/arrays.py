"""Arrays go in as NumPy, torch or lists, and are held as torch."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

Array = Tensor | ArrayLike


def as_tensor(values: Array) -> Tensor:
    """Shares memory where torch can: it takes no reversed, read-only or byte-swapped array."""
    if isinstance(values, Tensor):
        return values
    array = np.asarray(values)
    return torch.from_numpy(np.require(array, array.dtype.newbyteorder("="), ["C", "A", "W"]))


def as_numpy(values: Tensor) -> np.ndarray:
    """Contiguous and on the CPU, as compiled kernels want it."""
    return np.ascontiguousarray(values.numpy(force=True))
