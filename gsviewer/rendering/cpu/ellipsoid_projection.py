"""Gaussians to the records of ellipsoids."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gsviewer.rendering.cloud import Cloud, View
from gsviewer.rendering.cpu.bins import DEPTH, Records
from gsviewer.rendering.cpu.lanes import Lanes, as_bits, maximum, minimum, sqrt, store, where
from gsviewer.rendering.cpu.machine import Pointer, inlined, kernel
from gsviewer.rendering.cpu.projection import (
    BLUE,
    RED,
    SHAPE,
    Triple,
    X,
    Y,
    combined,
    dot,
    over_chunks,
    scaled,
    seen_from,
    store_box,
)

# A record describes rays in the space where its ellipsoid is the unit ball, with the centre's depth Z as
# the unit of length. RAY leads to the centre, and changes by PER_X and PER_Y a pixel. NORMAL rescales the
# ball's normals. DEPTH is that of the nearest point.
RAY, PER_X, PER_Y, NORMAL, Z = range(SHAPE, SHAPE + 13, 3)
LENGTH = Z + 1

SIGMAS = 2
THINNEST = 0.5  # in pixels, the least radius drawn, so that no Gaussian falls between rays


@inlined
def _project(view: View, cloud: Cloud, batch: Pointer) -> int:
    mean, rotation, scales, opacity, gain = seen_from(view, cloud, batch)
    inverse_z = 1 / mean[2]
    slope_x, slope_y = mean[0] * inverse_z, mean[1] * inverse_z
    x, y, thinnest = slope_x * view.fx + view.cx, slope_y * view.fy + view.cy, THINNEST / view.fx
    a = maximum(scales[0] * SIGMAS * inverse_z, thinnest)
    b = maximum(scales[1] * SIGMAS * inverse_z, thinnest)
    c = maximum(scales[2] * SIGMAS * inverse_z, thinnest)
    # One that stands for several swells, thin sides first. Solids mostly hide each other, so a part of
    # the area that was left out is enough.
    added = (gain - 1) * 0.4 * maximum(maximum(a * b, b * c), c * a)
    swollen = minimum(sqrt(added), added / maximum(maximum(a, b), c))
    radii = maximum(a, swollen), maximum(b, swollen), maximum(c, swollen)
    distance = sqrt(slope_x * slope_x + slope_y * slope_y + 1)
    squared_ray = opacity * 0
    for axis in range(3):
        inverse = 1 / radii[axis]
        ray = (rotation[0][axis] * slope_x + rotation[1][axis] * slope_y + rotation[2][axis]) * inverse
        squared_ray += ray * ray
        store(batch, RAY + axis, ray)
        store(batch, PER_X + axis, rotation[0][axis] * inverse * (1 / view.fx))
        store(batch, PER_Y + axis, rotation[1][axis] * inverse * (1 / view.fy))
        store(batch, NORMAL + axis, distance * inverse)
    deep = scaled(rotation[2], radii)
    store(batch, DEPTH, maximum(mean[2] * (1 - sqrt(dot(deep, deep))), view.near))
    store(batch, X, x)
    store(batch, Y, y)
    store(batch, Z, mean[2])
    left, right = _extent(scaled(combined(rotation[0], rotation[2], slope_x, view.fx), radii), deep)
    top, bottom = _extent(scaled(combined(rotation[1], rotation[2], slope_y, view.fy), radii), deep)
    # One that holds the camera would hide everything else.
    visible = as_bits((opacity > 0) & (squared_ray > 1))
    return int(visible & store_box(view, batch, x + left, y + top, x + right, y + bottom))


@inlined
def _extent(across: Triple, deep: Triple) -> tuple[Lanes, Lanes]:
    """Pixels from the centre to the two tangent planes; endless if it reaches behind the camera."""
    clearance, lean = 1 - dot(deep, deep), dot(across, deep)
    root, bounded = sqrt(lean * lean + clearance * dot(across, across)), clearance > 1e-4
    return where(bounded, (0 - lean - root) / clearance, -1e30), where(
        bounded, (root - lean) / clearance, 1e30
    )


def ellipsoids_of(records: NDArray[np.float32], view: View) -> tuple[NDArray[np.float32], ...]:
    """Centres (N, 3), half-axes as the rows of (N, 3, 3), and colours (N, 3), in the camera's frame."""
    ray, per_x, per_y, normal = (records[:, field : field + 3] for field in (RAY, PER_X, PER_Y, NORMAL))
    x, y, z = records[:, [X]] - view.cx, records[:, [Y]] - view.cy, records[:, [Z]]
    to_ball = np.stack([per_x * view.fx, per_y * view.fy, ray - per_x * x - per_y * y], -1)
    slopes = np.hstack([x / view.fx, y / view.fy, np.ones_like(z)])
    squared_radii = np.square(slopes).sum(1, keepdims=True) / np.square(normal)
    return slopes * z, to_ball * (squared_radii * z)[..., None], records[:, RED : BLUE + 1]


_project_chunks = over_chunks(_project, LENGTH)


@kernel
def project_ellipsoids(queue: Any, worker: int, records: Records, cloud: Cloud, view: View) -> None:
    _project_chunks(queue, records, cloud, view)
