"""Gaussians and a camera as the CPU kernels take them: float32 arrays that share the caller's memory."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsjepa.scene import Gaussians
from gsviewer.rendering.arrays import as_numpy
from gsviewer.rendering.camera import Camera
from gsviewer.rendering.look import Look
from gsviewer.rendering.picture import Box

Vector = tuple[float, float, float]


class Cloud(NamedTuple):
    means: NDArray[np.float32]  # (N, 3)
    quats: NDArray[np.float32]  # (N, 4)
    scales: NDArray[np.float32]  # (N, 3)
    opacities: NDArray[np.float32]  # (N,)
    colors: NDArray[np.float32]  # (N, 3)
    sh: NDArray[np.float32]  # (N, 0 | 3 | 8 | 15, 3)
    eye: Vector  # the camera's position, in the coordinates of `means`
    size: float  # multiplies `scales`
    drawn: int  # how many rows to draw: all N, or else those in `rows`
    rows: NDArray[np.int64] = np.empty(0, np.int64)  # (drawn,) when thinned
    gains: NDArray[np.float32] = np.empty(0, np.float32)  # (drawn,) how many each of those stands for


class View(NamedTuple):
    right: Vector  # the rows of the world-to-camera rotation
    down: Vector
    forward: Vector
    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    near: float
    frame: tuple[float, float, float, float]  # the whole picture's left, top, right and bottom


def to_cloud(g: Gaussians, look: Look, camera: Camera) -> Cloud:
    means, eye = as_numpy(g.means, None), camera.position
    with np.errstate(over="ignore", invalid="ignore"):
        if means.dtype == np.float64:  # float32 is precise enough only near the camera
            means, eye = (means - eye).astype(np.float32), np.zeros(3)
        quats, scales, opacities, colors = (
            as_numpy(column, np.float32)
            for column in (g.quats, g.scales, g.opacities, g.colors if look.colors is None else look.colors)
        )
        # Kernels skip rows with NaN in what they read, which is cheaper than asking `valid`.
        if look.colors is not None:
            opacities = opacities * as_numpy(g.valid, bool)
        plain = g.sh is None or look.colors is not None
        sh = np.empty((len(g), 0, 3), np.float32) if plain else as_numpy(g.sh, np.float32)
    return Cloud(means, quats, scales, opacities, colors, sh, tuple(eye.tolist()), look.size, len(g))


def fading(g: Gaussians, look: Look) -> NDArray[np.float32] | None:
    """(N,) what multiplies each row's opacity, or None if nothing does."""
    factors = [as_numpy(values, np.float32) for values in (g.existence, look.weights) if values is not None]
    if not factors and look.opacity == 1:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        return math.prod(factors, start=np.full(len(g), look.opacity, np.float32))


def to_view(camera: Camera, box: Box | None = None) -> View:
    """Of the whole picture, or of one `box` of it."""
    box = box or Box(0, 0, camera.width, camera.height)
    right, down, forward = map(tuple, camera.viewmat[:3, :3].tolist())
    (fx, fy), (cx, cy) = camera.focal.tolist(), (camera.principal_point - box[:2]).tolist()
    x, y, size = -float(box.left), -float(box.top), (box.right - box.left, box.bottom - box.top)
    return View(
        right, down, forward, fx, fy, cx, cy, *size, camera.near, (x, y, x + camera.width, y + camera.height)
    )
