"""Gaussians to the records of splats, by gsplat's projection."""

import math
from typing import Any

from gsviewer.rendering.cloud import Cloud, View
from gsviewer.rendering.cpu.bins import DEPTH, Records
from gsviewer.rendering.cpu.lanes import Lanes, as_bits, log2, maximum, minimum, sqrt, store
from gsviewer.rendering.cpu.machine import Pointer, inlined, kernel
from gsviewer.rendering.cpu.projection import (
    SHAPE,
    X,
    Y,
    combined,
    dot,
    over_chunks,
    scaled,
    seen_from,
    store_box,
)

# At (dx, dy) from its centre, log2(alpha) = LOG_OPACITY - (U_X dx + U_Y dy)^2 - (V_Y dy)^2. Unlike a conic's
# terms, these squares cannot cancel, so long thin splats stay right in float32.
U_X, U_Y, V_Y, LOG_OPACITY, REACH, LENGTH = range(SHAPE, SHAPE + 6)

LOG_FAINTEST = math.log2(1 / 255)
BLUR = 0.3
_MARGIN = 0.15  # the Jacobian stops changing this share of the picture outside its edges
_HALF_LOG2_E = math.log2(math.e) / 2


@inlined
def _near_frame(place: Lanes, start: float, end: float) -> Lanes:
    margin = _MARGIN * (end - start)
    return minimum(maximum(place, start - margin), end + margin)


@inlined
def _project(view: View, cloud: Cloud, batch: Pointer) -> int:
    mean, rotation, scales, opacity, gain = seen_from(view, cloud, batch)
    inverse_z = 1 / mean[2]
    x, y = mean[0] * inverse_z * view.fx + view.cx, mean[1] * inverse_z * view.fy + view.cy
    left, top, right, bottom = view.frame
    slope_x = (_near_frame(x, left, right) - view.cx) * (1 / view.fx)
    slope_y = (_near_frame(y, top, bottom) - view.cy) * (1 / view.fy)
    # The 2D covariance is that of these two rows.
    p = scaled(combined(rotation[0], rotation[2], slope_x, inverse_z * view.fx), scales)
    q = scaled(combined(rotation[1], rotation[2], slope_y, inverse_z * view.fy), scales)
    xx, xy, yy = dot(p, p) + BLUR, dot(p, q), dot(q, q) + BLUR
    normal = p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]
    determinant = dot(normal, normal) + BLUR * (xx + yy - BLUR)

    # A splat that stands for several first grows opaque, and then blurs until its area has grown enough.
    visible = as_bits(opacity >= 1 / 255)
    mass = opacity * gain
    log_opacity, growth = log2(minimum(mass, 1)), maximum(mass, 1)
    extra, middle = (growth * growth - 1) * determinant, (xx + yy) * 0.5
    blur = extra / (middle + sqrt(middle * middle + extra))
    xx, yy, determinant = xx + blur, yy + blur, determinant + extra
    reach = maximum(log_opacity - LOG_FAINTEST, 0)
    v_y = sqrt(_HALF_LOG2_E / yy)
    u_x = v_y * yy / sqrt(determinant)
    store(batch, DEPTH, mean[2])
    store(batch, X, x)
    store(batch, Y, y)
    store(batch, U_X, u_x)
    store(batch, U_Y, (0 - u_x) * xy / yy)
    store(batch, V_Y, v_y)
    store(batch, LOG_OPACITY, log_opacity)
    store(batch, REACH, reach)
    spread = reach * (1 / _HALF_LOG2_E)
    wide, high = sqrt(spread * xx), sqrt(spread * yy)
    return int(visible & store_box(view, batch, x - wide, y - high, x + wide, y + high))


_project_chunks = over_chunks(_project, LENGTH)


@kernel
def project_splats(queue: Any, worker: int, records: Records, cloud: Cloud, view: View) -> None:
    _project_chunks(queue, records, cloud, view)
