"""Least-squares rigid motions of labelled points."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numba import njit
from numpy.typing import NDArray

# Breaks the tie for one point or a line of them in favour of the least rotation.
_PULL_TO_IDENTITY = 1e-9


def fit_rigid(before: NDArray, after: NDArray, index: NDArray, count: int) -> NDArray[np.float64]:
    """Each group's best motion from `before` to `after`. (N, 3), (N, 3), (N,) -> (count, 4, 4).

    Rows with a negative index or a NaN are left out, and a group with no rows stays put.
    """
    return _best_motions(*_moments(before, after, index, count))


def fit_steps(frames: Sequence[NDArray], index: NDArray, count: int) -> NDArray[np.float64]:
    """`fit_rigid` from each of T frames to the next. (count, T - 1, 4, 4)."""
    moments = zip(*(_moments(before, after, index, count) for before, after in pairwise(frames)), strict=True)
    return _best_motions(*map(np.concatenate, moments)).reshape(len(frames) - 1, count, 4, 4).swapaxes(0, 1)


def _best_motions(start: NDArray, end: NDArray, spread: NDArray) -> NDArray[np.float64]:
    size = np.linalg.norm(spread, axis=(1, 2), keepdims=True)
    left, _, right = np.linalg.svd(spread / np.where(size > 0, size, 1) + _PULL_TO_IDENTITY * np.eye(3))
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    motion = np.tile(np.eye(4), (len(start), 1, 1))
    motion[:, :3, :3] = left @ right
    # What did not turn at all must not turn by a rounding error.
    motion[np.abs(motion - np.eye(4)).max((1, 2)) < 1e-12] = np.eye(4)
    motion[:, :3, 3] = end - (motion[:, :3, :3] @ start[..., None])[..., 0]
    return motion


def group_extents(points: NDArray, index: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """Each group's centroid (count, 3), and the summed squared distance of its points from it (count,)."""
    centroids, _, spread = _moments(points, points, index, count)
    return centroids, np.trace(spread, axis1=1, axis2=2)


@njit(cache=True, nogil=True)
def _moments(before: NDArray, after: NDArray, index: NDArray, count: int) -> tuple[NDArray, NDArray, NDArray]:
    start, end, spread = np.zeros((count, 3)), np.zeros((count, 3)), np.zeros((count, 3, 3))
    sizes = np.zeros((count, 1))
    used = index >= 0
    for row in range(len(index)):
        for axis in range(3):
            used[row] &= np.isfinite(before[row, axis]) and np.isfinite(after[row, axis])
        if used[row]:
            sizes[index[row], 0] += 1
            for axis in range(3):
                start[index[row], axis] += before[row, axis]
                end[index[row], axis] += after[row, axis]
    start /= np.maximum(sizes, 1)
    end /= np.maximum(sizes, 1)
    for row in range(len(index)):
        if used[row]:
            group = index[row]
            for i in range(3):
                for j in range(3):
                    spread[group, i, j] += (after[row, i] - end[group, i]) * (
                        before[row, j] - start[group, j]
                    )
    return start, end, spread
