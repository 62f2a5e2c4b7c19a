"""Every overlay as strokes: segments in the world whose ends are then shifted by some pixels."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gsjepa.errors import InputError
from gsviewer.rendering.arrays import Floats, as_numpy
from gsviewer.rendering.camera import Camera
from gsviewer.rendering.overlays import AXIS_COLORS, OUTLINES, Arrows, Axes, Overlay, Points

# The rows of the table of strokes. Positions are from the camera's. A stroke is drawn where the distance from
# its segment is within RADIUS of HOLLOW.
START, END, SHIFTS, RGB, ALPHA, RADIUS, HOLLOW, ON_TOP, _ROWS = 0, 3, 6, 10, 13, 14, 15, 16, 17

_BARB = 0.42  # radians between an arrow's shaft and each side of its head


def stroke_table(overlays: Sequence[Overlay], camera: Camera) -> NDArray[np.float32]:
    """(17, strokes)."""
    try:
        with np.errstate(all="ignore"):
            tables = [table for overlay in overlays for table in _tables(overlay, camera)]
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"An overlay's arrays do not fit together ({error}); give one value, or one each."
        ) from error
    return tables[0] if len(tables) == 1 else np.concatenate(tables, axis=1)


def _tables(overlay: Overlay, camera: Camera) -> Iterator[NDArray[np.float32]]:
    if isinstance(overlay, Axes):
        poses, length = as_numpy(overlay.poses).reshape(-1, 4, 4), as_numpy(overlay.length).reshape(-1, 1)
        origins = poses[:, :3, 3]
        for axis in range(3):
            colors = AXIS_COLORS[axis] if overlay.colors is None else overlay.colors
            yield _table(overlay, origins, origins + length * poses[:, :3, axis], colors, camera)
    elif isinstance(overlay, Points):
        yield from _markers(overlay, camera)
    else:
        shafts = _table(overlay, overlay.starts, overlay.ends, overlay.colors, camera)
        yield shafts
        if isinstance(overlay, Arrows):
            yield from _heads(shafts, overlay.head, camera)


def _table(overlay: Overlay, starts: Any, ends: Any, colors: Any, camera: Camera) -> NDArray[np.float32]:
    starts, ends = np.broadcast_arrays(_positions(starts), _positions(ends))
    tints = np.atleast_2d(as_numpy(colors, np.float32)).T
    table = np.zeros((_ROWS, len(starts)), np.float32)
    if len(starts):
        np.subtract(starts.T, camera.position[:, None], out=table[START : START + 3])
        np.subtract(ends.T, camera.position[:, None], out=table[END : END + 3])
        table[RGB:ALPHA] = tints[:3]
        table[ALPHA] = as_numpy(overlay.alpha) * (tints[3] if len(tints) > 3 else 1)
        table[RADIUS] = as_numpy(overlay.width) / 2
        table[ON_TOP] = overlay.on_top
    return table


def _positions(values: Any) -> Floats:
    return as_numpy(values, None).reshape(-1, 3)


def _markers(points: Points, camera: Camera) -> Iterator[NDArray[np.float32]]:
    table = _table(points, points.positions, points.positions, points.colors, camera)
    half = as_numpy(points.size) / 2
    if points.shape in ("disc", "ring"):
        table[RADIUS if points.shape == "disc" else HOLLOW] = half
        yield table
    elif points.shape in OUTLINES:
        for path in OUTLINES[points.shape]:
            for a, b in pairwise(path):
                side = table.copy()
                side[SHIFTS:RGB] = np.array([*a, *b])[:, None] * half
                yield side
    else:
        raise InputError(f"{points.shape!r} is no shape; choose from disc, ring, {', '.join(OUTLINES)}.")


def _heads(shafts: NDArray[np.float32], length: float, camera: Camera) -> Iterator[NDArray[np.float32]]:
    start, end = (
        np.einsum("ij,jn->in", camera.viewmat[:3, :3], shafts[row : row + 3]) for row in (START, END)
    )
    # Towards the tail on the screen. This holds even when the tail lies behind the camera.
    x, y = (start[:2] - end[:2] * (start[2] / end[2])) * camera.focal[:, None]
    shaft = np.hypot(x, y)
    reach = np.minimum(length, 0.5 * shaft / np.maximum(start[2], camera.near)) / shaft
    for turn in _BARB, -_BARB:
        barb = shafts.copy()
        barb[START : START + 3] = shafts[END : END + 3]
        barb[SHIFTS] = reach * (x * np.cos(turn) - y * np.sin(turn))
        barb[SHIFTS + 1] = reach * (x * np.sin(turn) + y * np.cos(turn))
        yield barb
