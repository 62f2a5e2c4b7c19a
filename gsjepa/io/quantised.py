"""The packing tricks that several formats share.

Values are kept one component to a row, (components, N), since NumPy is slow along an axis of 3 or 4.
"""

from collections.abc import Sequence

import numpy as np

# By component and by place of the largest: which of the stored three it is, or 3 for the largest itself.
_SOURCES = np.array([[3, 0, 0, 0], [0, 3, 1, 1], [1, 1, 3, 2], [2, 2, 2, 3]])


def bit_fields(words: np.ndarray, *widths: int) -> np.ndarray:
    """The low bits of 32-bit words (N,) as fields of 0..1 (fields, N), the most significant first."""
    words = np.ascontiguousarray(words).astype(np.int32)
    fields = np.empty((len(widths), len(words)), np.float32)
    shift = sum(widths)
    for field, width in zip(fields, widths, strict=True):
        shift -= width
        field[:] = (words >> shift) & (2**width - 1)
        field /= 2**width - 1
    return fields


def byte_planes(codes: np.ndarray) -> np.ndarray:
    """Bytes (N, components) as floats of 0..255 (components, N)."""
    return codes.T.astype(np.float32, order="C")


def insert_largest(others: np.ndarray, place: np.ndarray | int) -> list[np.ndarray]:
    """The four components of unit quaternions, from three (3, N) and the place (N,) of the one left out."""
    count = others.shape[1]
    largest = np.sqrt(np.maximum(1 - np.square(others).sum(0), 0))
    stored, rows, places = np.vstack([others, largest]).ravel(), np.arange(count), np.asarray(place, np.intp)
    return [stored.take((count * sources).take(places) + rows) for sources in _SOURCES]


def as_rows(components: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """(components, N) -> (N, components)."""
    return np.stack(list(components), axis=1)
