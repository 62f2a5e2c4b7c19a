"""The ellipsoid style, whoever paints it: which Gaussians are solid, which are ghosts, and overlays."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gsviewer.rendering.cloud import Cloud, Vector, View
from gsviewer.rendering.cpu.bins import Bins
from gsviewer.rendering.cpu.ellipsoids import bin_ellipsoids, cast_rays
from gsviewer.rendering.cpu.ghosts import lay_ghosts
from gsviewer.rendering.cpu.layer import Layer, lay_over
from gsviewer.rendering.cpu.thinning import thinned
from gsviewer.rendering.picture import Pixels

Painter = Callable[[Bins, View, Vector], NDArray[np.uint8]]

FAINTEST = 0.1  # a Gaussian of less opacity is hardly there, and as a solid would hide those that are
_SOLID = 0.98


def draw_ellipsoids(
    cloud: Cloud,
    fade: NDArray[np.float32] | None,
    view: View,
    background: Vector,
    layer: Layer,
    budget: int | None,
    paint: Painter | None = None,
) -> tuple[Pixels, bool]:
    """The picture, and whether it is complete. `paint` gives the colours, if not the ray caster.

    Faded ellipsoids make one translucent surface: blended one by one, a crowd of them would be opaque.
    """

    def draw(chosen: NDArray[np.bool], share: int | None) -> tuple[Pixels, bool]:
        part, complete = thinned(cloud._replace(opacities=chosen.astype(np.float32)), view, share)
        bins = bin_ellipsoids(part, view)
        pixels = cast_rays(bins, view, background)
        if paint:
            pixels = pixels._replace(rgb=paint(bins, view, background))
        lay_over(layer, pixels.rgb, pixels.depth)
        return pixels, complete

    shown = (cloud.opacities >= FAINTEST) & (cloud.opacities < np.inf)
    if fade is None:
        return draw(shown, budget)
    solid, faded = shown & (fade >= _SOLID) & (fade < np.inf), shown & (fade < _SOLID) & (fade >= 1 / 255)
    if not faded.any():
        return draw(solid, budget)
    half = None if budget is None else (budget + 1) // 2
    (pixels, all_solids), (ghosts, all_ghosts) = draw(solid, half), draw(faded, half)
    lay_ghosts(pixels, ghosts, fade)
    return pixels, all_solids and all_ghosts
