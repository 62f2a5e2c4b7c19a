"""What a renderer returns, and picking from it."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsviewer.rendering.arrays import Floats
from gsviewer.rendering.camera import Camera


class Box(NamedTuple):
    """The pixels from (left, top) up to, but without, (right, bottom)."""

    left: int
    top: int
    right: int
    bottom: int


class Pixels(NamedTuple):
    rgb: NDArray[np.uint8]  # (H, W, 3)
    depth: NDArray[np.float32]  # (H, W)
    rows: NDArray[np.int32]  # (H, W)

    def within(self, box: Box) -> "Pixels":
        return Pixels._make(plane[box.top : box.bottom, box.left : box.right] for plane in self)


@dataclass(frozen=True, eq=False)
class Picture:
    rgb: NDArray[np.uint8] = field(repr=False)  # (H, W, 3)
    camera: Camera = field(repr=False)
    renderer: str  # the one that drew it
    note: str  # why that is not the one asked for, or ""
    complete: bool  # False if the budget left Gaussians out
    # gsplat cannot tell rows, so there they are found on the CPU, and only where somebody asks.
    _find_pixels: Callable[[Box], Pixels] = field(repr=False)

    @property
    def depth(self) -> NDArray[np.float32]:
        """(H, W) the camera z of what `rows` names; infinite where nothing is."""
        return self._pixels.depth

    @property
    def rows(self) -> NDArray[np.int32]:
        """(H, W) the row of the Gaussian at which each pixel becomes half opaque, or -1."""
        return self._pixels.rows

    def pick(self, x: float, y: float, radius: float = 0) -> int | None:
        """The row under a position in the picture, or else the nearest within `radius` pixels."""
        hit = self._nearest_hit(x, y, radius)
        return None if hit is None else hit[0]

    def point_at(self, x: float, y: float, radius: float = 0) -> Floats | None:
        """The point of the world, (3,), under a position, at the depth of what `pick` finds there."""
        hit = self._nearest_hit(x, y, radius)
        return None if hit is None else self.camera.unproject(x, y, hit[1])

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        from PIL import Image

        Image.fromarray(self.rgb).save(png := io.BytesIO(), "png", compress_level=3)
        return png.getvalue()

    @cached_property
    def _pixels(self) -> Pixels:
        return self._find_pixels(Box(0, 0, self.camera.width, self.camera.height))

    def _nearest_hit(self, x: float, y: float, radius: float) -> tuple[int, float] | None:
        """Its row and its depth."""
        column, line, reach = math.floor(x), math.floor(y), math.ceil(radius)
        left, right = max(column - reach, 0), min(column + reach + 1, self.camera.width)
        top, bottom = max(line - reach, 0), min(line + reach + 1, self.camera.height)
        if left >= right or top >= bottom:
            return None
        near = self._find_pixels(Box(left, top, right, bottom))
        hits = np.argwhere(near.rows >= 0)
        distances = np.hypot(*(hits - [line - top, column - left]).T)
        if not (distances <= radius).any():
            return None
        hit = tuple(hits[distances.argmin()])
        return int(near.rows[hit]), float(near.depth[hit])
