"""Arrays come as NumPy, lists or torch on any device; this turns them into NumPy without loading torch."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]


def as_numpy(values: Any, dtype: DTypeLike | None = np.float64) -> NDArray[Any]:
    """Contiguous and writable, as the kernels are compiled for. Shares memory where it can."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().numpy()
    return np.require(values, dtype, ["C", "A", "W"])
