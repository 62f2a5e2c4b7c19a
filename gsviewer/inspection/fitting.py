"""Framing that fills the picture. A bounding sphere alone leaves most scenes small in it."""

import math
from typing import Any

import numpy as np

from gsviewer.rendering import Orbit
from gsviewer.rendering.arrays import as_numpy

_SAMPLE = 5_000
_FILL = 0.86  # of the picture's shorter side; the rest is room to move and turn
_STRAYS = 0.002


def fitted(orbit: Orbit, means: Any, scales: Any) -> Orbit:
    """Looks at the bulk of some Gaussians from the present direction."""
    orbit = orbit.framed(means, scales)
    stride = len(means) // _SAMPLE + 1
    points, sizes = as_numpy(means[::stride]), np.abs(as_numpy(scales[::stride]))
    bulk = np.linalg.norm(points - orbit.target, axis=1) <= orbit.distance * math.sin(orbit.fov / 2)
    if not bulk.any():
        return orbit
    points, margin = points[bulk], 2 * np.quantile(sizes[bulk].max(1), 0.9)
    for _ in range(3):  # perspective changes with each move
        camera = orbit.camera(1, 1)
        low, high = np.quantile(camera.project(points)[0], [_STRAYS, 1 - _STRAYS], axis=0)
        extent = (high - low).max() + 2 * margin * camera.focal[0] / orbit.distance
        right, down = 0.5 - (low + high) / 2
        orbit = orbit.panned(right, down, 1, 1).zoomed(min(_FILL / max(extent, 1e-9), 1.2))
    return orbit
