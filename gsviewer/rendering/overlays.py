"""Lines, arrows, points and axes in the scene.

Positions are in the world, as NumPy or torch; widths and sizes are in pixels. `colors` is RGB or RGBA in
0..1, and like `alpha`, `width` and `size` it is one value for all or one for each. Gaussians hide what is
behind them unless it is `on_top`. An item with NaN in it is left out.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gsviewer.rendering.camera import Camera

WHITE = (1.0, 1.0, 1.0)
AXIS_COLORS = ((0.90, 0.33, 0.20), (0.20, 0.74, 0.48), (0.28, 0.58, 0.98))

# Paths through the corners of each marker, in halves of its size, y down.
OUTLINES: dict[str, list[list[tuple[float, float]]]] = {
    "square": [[(-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8), (-0.8, -0.8)]],
    "diamond": [[(0, -1), (1, 0), (0, 1), (-1, 0), (0, -1)]],
    "triangle": [[(0, -1), (0.95, 0.65), (-0.95, 0.65), (0, -1)]],
    "plus": [[(-1, 0), (1, 0)], [(0, -1), (0, 1)]],
    "cross": [[(-0.8, -0.8), (0.8, 0.8)], [(-0.8, 0.8), (0.8, -0.8)]],
    "x": [[(-0.8, -1), (0.8, 1)], [(-0.8, 1), (0.8, -1)]],
    "y": [[(-0.8, -1), (0, 0), (0.8, -1)], [(0, 0), (0, 1)]],
    "z": [[(-0.8, -1), (0.8, -1), (-0.8, 1), (0.8, 1)]],
}


@dataclass(frozen=True, eq=False)
class Lines:
    starts: Any  # (N, 3)
    ends: Any  # (N, 3)
    colors: Any = WHITE
    alpha: Any = 1.0
    width: Any = 1.5
    on_top: bool = False


@dataclass(frozen=True, eq=False)
class Arrows(Lines):
    head: float = 9.0  # its length in pixels; a short arrow gets a smaller one


@dataclass(frozen=True, eq=False)
class Points:
    positions: Any  # (N, 3)
    colors: Any = WHITE
    alpha: Any = 1.0
    size: Any = 6.0  # across
    shape: str = "disc"  # or ring, square, diamond, triangle, plus, cross, or the letters x, y and z
    width: Any = 1.5  # of the outline, in every shape but the disc
    on_top: bool = False


@dataclass(frozen=True, eq=False)
class Axes:
    poses: Any  # (N, 4, 4), from each frame to the world
    length: Any = 1.0  # in the world's units
    colors: Any = None  # one for each frame; None draws x, y and z in `AXIS_COLORS`
    alpha: Any = 1.0
    width: Any = 2.0
    on_top: bool = False


Overlay = Lines | Points | Axes


def axis_gizmo(camera: Camera, pixel_ratio: float = 1.0) -> list[Overlay]:
    """The world's axes with their letters, in the picture's lower left corner."""
    arm, depth = 22 * pixel_ratio, 2 * camera.near
    corner = np.array([1.8 * arm, camera.height - 1.8 * arm])
    directions = camera.viewmat[:2, :3].T

    def places(reach: float) -> Any:
        return np.array([camera.unproject(x, y, depth) for x, y in corner + reach * directions])

    width = 1.5 * pixel_ratio
    letters = [
        Points(place, color, size=7 * pixel_ratio, shape=letter, width=width, on_top=True)
        for place, color, letter in zip(places(1.4 * arm), AXIS_COLORS, "xyz", strict=True)
    ]
    return [Lines(places(0), places(arm), AXIS_COLORS, width=1.3 * width, on_top=True), *letters]
