"""Turn formulas for whole stretches of time into a trajectory."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from gsjepa.geometry.rotations import matrix_to_quat
from gsjepa.scene import Gaussians, LazyFrames, Trajectory
from gsjepa.threads import in_parallel

_ROWS_AT_ONCE = 50_000


def animated(
    geometry: Callable[[NDArray], tuple[NDArray, NDArray]],
    frames: int,
    groups: NDArray,
    name: str,
    **columns: Any,
) -> Trajectory:
    """`geometry` takes frame numbers (T,) to centres (T, N, 3) and axes (T, N, 3, 3).

    A covariance is axes @ axes.T, and rows are identities. A small scene is made all at once.
    """
    block = max(_ROWS_AT_ONCE // max(len(groups), 1), 1)

    @lru_cache(maxsize=20)
    def stretch(number: int) -> list[Gaussians]:
        means, axes = geometry(np.arange(number * block, min((number + 1) * block, frames)))
        quats, scales = (np.empty((*means.shape[:2], width), np.float32) for width in (4, 3))
        in_parallel(_decompose, len(groups), axes, quats, scales, grain=_ROWS_AT_ONCE // 4)
        geometries = means.astype(np.float32), quats, scales
        shared = {"ids": np.arange(len(groups)), "groups": groups, **columns}
        return [Gaussians(*frame, **shared) for frame in zip(*geometries, strict=True)]

    return Trajectory(
        LazyFrames(frames, lambda index: stretch(index // block)[index % block]), name=name, up="+y"
    )


def _decompose(start: int, stop: int, axes: NDArray, quats: NDArray, scales: NDArray) -> None:
    part = axes[:, start:stop]
    variances, directions = np.linalg.eigh(part @ part.swapaxes(-1, -2))
    directions[..., 2] = np.cross(directions[..., 0], directions[..., 1])
    quats[:, start:stop] = matrix_to_quat(torch.from_numpy(directions)).numpy()
    scales[:, start:stop] = np.sqrt(variances)


def rotations(rotvecs: NDArray) -> NDArray:
    """(..., 3) -> (..., 3, 3)."""
    return Rotation.from_rotvec(rotvecs.reshape(-1, 3)).as_matrix().reshape(*rotvecs.shape, 3)


def directions(random: np.random.Generator, *shape: int) -> NDArray:
    """Unit vectors (*shape, 3), uniform on the sphere."""
    vectors = random.normal(size=(*shape, 3))
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def orientations(random: np.random.Generator, count: int) -> NDArray:
    """(count, 3, 3), uniform over rotations."""
    return Rotation.from_quat(random.normal(size=(count, 4))).as_matrix()


def log_uniform(random: np.random.Generator, low: float, high: float, shape: Any = ()) -> NDArray:
    return np.exp(random.uniform(np.log(low), np.log(high), shape))
