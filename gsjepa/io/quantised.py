"""The packing tricks that several formats share."""

import numpy as np

_SMALLEST_THREE = np.array([[3, 0, 1, 2], [0, 3, 1, 2], [0, 1, 3, 2], [0, 1, 2, 3]], np.uint8)


def bit_fields(words: np.ndarray, *widths: int) -> np.ndarray:
    """The low bits of words (N,) as fields of 0..1 (N, fields), the most significant first."""
    fields = np.empty((len(words), len(widths)), np.float32)
    shift = sum(widths)
    for column, width in enumerate(widths):
        shift -= width
        fields[:, column] = ((words >> shift) & (2**width - 1)).astype(np.float32) / (2**width - 1)
    return fields


def insert_largest(others: np.ndarray, place: np.ndarray | int) -> np.ndarray:
    """Unit quaternions (N, 4) from three components (N, 3), and the place (N,) of the one left out."""
    largest = np.sqrt(np.maximum(1 - np.einsum("ni,ni->n", others, others), 0))
    order = np.broadcast_to(_SMALLEST_THREE[place], (len(others), 4))
    return np.take_along_axis(np.column_stack([others, largest]), order, axis=1)
