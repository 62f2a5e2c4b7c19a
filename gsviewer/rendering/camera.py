"""A pinhole camera in gsplat's conventions: x right, y down, z forward, pixel centres at +0.5."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gsjepa.errors import InputError
from gsviewer.rendering.arrays import Floats, as_numpy

MAX_SIDE = 16384


@dataclass(frozen=True, init=False, eq=False)
class Camera:
    viewmat: Floats  # (4, 4), world to camera
    K: Floats  # (3, 3), in pixels
    width: int
    height: int
    near: float  # Gaussians whose mean is nearer than this are not drawn

    def __init__(self, viewmat: Any, K: Any, width: int, height: int, near: float = 0.01) -> None:
        pose, intrinsics = _matrix("viewmat", viewmat, 4), _matrix("K", K, 3)
        if np.linalg.det(pose[:3, :3]) == 0:
            raise InputError("viewmat has no inverse; give a world-to-camera transform.")
        if min(intrinsics[0, 0], intrinsics[1, 1]) <= 0:
            raise InputError("K has a focal length that is not positive; flip axes in viewmat instead.")
        if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
            raise InputError(f"A picture of {width}x{height} cannot be drawn; sides are 1 to {MAX_SIDE:,}.")
        if not near > 0:
            raise InputError(f"near is {near}; give a positive distance.")
        vars(self).update(viewmat=pose, K=intrinsics, width=int(width), height=int(height), near=float(near))

    @cached_property
    def position(self) -> Floats:
        """(3,) in the world."""
        return np.linalg.solve(self.viewmat[:3, :3], -self.viewmat[:3, 3])

    @property
    def focal(self) -> Floats:
        """(fx, fy)."""
        return self.K.diagonal()[:2]

    @property
    def principal_point(self) -> Floats:
        """(cx, cy)."""
        return self.K[:2, 2]

    def project(self, points: Any) -> tuple[Floats, Floats]:
        """Pixel positions and depths. (..., 3) -> (..., 2), (...). Mind depths that are not positive."""
        seen = (as_numpy(points) - self.position) @ self.viewmat[:3, :3].T
        with np.errstate(divide="ignore", invalid="ignore"):
            return seen[..., :2] / seen[..., 2:] * self.focal + self.principal_point, seen[..., 2]

    def unproject(self, x: float, y: float, depth: float) -> Floats:
        """The point of the world, (3,), that lies at `depth` under a position in the picture."""
        ray = np.append((np.array([x, y]) - self.principal_point) / self.focal, 1)
        return self.position + np.linalg.solve(self.viewmat[:3, :3], ray * depth)

    def resized(self, width: int, height: int) -> "Camera":
        """The same view at another resolution."""
        stretch = np.array([[width / self.width], [height / self.height], [1]])
        return Camera(self.viewmat, self.K * stretch, width, height, self.near)


def _matrix(name: str, values: Any, side: int) -> Floats:
    matrix = as_numpy(values).squeeze().copy()  # gsplat's callers hold batches of one
    if matrix.shape != (side, side):
        raise InputError(f"{name} has shape {matrix.shape}; give one {side}x{side} matrix.")
    if not np.isfinite(matrix).all():
        raise InputError(f"{name} holds NaN or infinity; give finite numbers.")
    return matrix
