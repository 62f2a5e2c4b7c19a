"""One call that draws Gaussians with any renderer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gsjepa.errors import InputError
from gsjepa.scene import Gaussians
from gsviewer.rendering.camera import Camera
from gsviewer.rendering.children import RendererFailure
from gsviewer.rendering.choices import RENDERERS, STYLES
from gsviewer.rendering.cloud import fading, to_cloud, to_view
from gsviewer.rendering.cpu.layer import Layer, empty_layer
from gsviewer.rendering.cpu.splats import draw_splats
from gsviewer.rendering.cpu.stroke_layer import draw_layer
from gsviewer.rendering.cpu.thinning import thinned
from gsviewer.rendering.gsplat.splats import draw_with_gsplat, uploaded
from gsviewer.rendering.look import Look, checked_look
from gsviewer.rendering.orbit import Orbit
from gsviewer.rendering.overlays import Overlay, Points
from gsviewer.rendering.picture import Box, Picture, Pixels
from gsviewer.rendering.renderers import GSPLAT, OPEN3D
from gsviewer.rendering.solids import Painter, draw_ellipsoids


def render(
    g: Gaussians,
    camera: Camera | None = None,
    style: str = "splats",
    renderer: str = "auto",
    background: Any = (0, 0, 0),
    *,
    overlays: Sequence[Overlay] = (),
    size: float = 1.0,
    opacity: float = 1.0,
    colors: Any = None,
    weights: Any = None,
    budget: int | None = None,
    wait: bool = True,
    uploads: dict[Gaussians, Gaussians] | None = None,
) -> Picture:
    """A picture of `g`. If `renderer` cannot draw it, `cpu` does, and the picture's `note` says why.

    With no `camera` its bulk is framed, at 960x540. `background` is RGB in 0..1. `size` multiplies every
    scale and `opacity` every opacity. `colors` (N, 3) replaces the colours and harmonics, and `weights` (N,)
    fades or hides rows. With a `budget`, about that many Gaussians stand in for all. Without `wait`, and for
    `auto`, `cpu` draws until gsplat has started. gsplat keeps its GPU copy of `g` in `uploads`, for later
    calls that pass the same dict.
    """
    _check(g, style, renderer, budget)
    camera = Orbit.framing(g.means, g.scales).camera(960, 540) if camera is None else camera
    look = checked_look(len(g), background, size, opacity, colors, weights)
    layer = draw_layer(overlays, camera)
    note = ""
    try:
        if renderer == "open3d":
            if style != "ellipsoids":
                raise RendererFailure("Open3D draws only ellipsoids.")
            pixels, complete = _draw_on_cpu(g, look, camera, style, layer, budget, paint=OPEN3D.paint)
            return Picture(pixels.rgb, camera, "open3d", "", complete, pixels.within)
        if renderer == "gsplat" and style != "splats":
            raise RendererFailure("gsplat draws only splats.")
        if renderer != "cpu" and style == "splats":
            problem = GSPLAT.problem(wait=wait and renderer == "gsplat")
            if not problem:
                return _draw_on_gpu(g, look, camera, layer, {} if uploads is None else uploads)
            note = problem if renderer == "gsplat" else ""
    except RendererFailure as failure:
        note = str(failure)
    pixels, complete = _draw_on_cpu(g, look, camera, style, layer, budget)
    return Picture(pixels.rgb, camera, "cpu", note, complete, pixels.within)


def warm_up() -> None:
    """Compiles every kernel, or loads it from the cache, so that no later picture waits for one."""
    g = Gaussians(np.array([[0, 0, 1]] * 2, np.float32), np.ones((2, 4)), np.full((2, 3), 0.1))
    camera = Camera(np.eye(4), np.eye(3), 4, 4)
    for style in STYLES:
        render(g, camera, style, "cpu", overlays=[Points(g.means)], opacity=0.5, budget=1)


def _check(g: Gaussians, style: str, renderer: str, budget: int | None) -> None:
    if not isinstance(g, Gaussians):
        raise InputError(
            f"render takes Gaussians, not a {type(g).__name__}; give one frame, such as scene[0]."
        )
    for kind, name, names in ("style", style, STYLES), ("renderer", renderer, RENDERERS):
        if name not in names:
            raise InputError(f"{name!r} is no {kind}; choose from {', '.join(names)}.")
    if budget is not None and not budget >= 1:
        raise InputError(f"budget is {budget}; give 1 or more Gaussians, or None for all.")


def _draw_on_cpu(
    g: Gaussians,
    look: Look,
    camera: Camera,
    style: str,
    layer: Layer,
    budget: int | None,
    paint: Painter | None = None,
    box: Box | None = None,
) -> tuple[Pixels, bool]:
    cloud, fade, view = to_cloud(g, look, camera), fading(g, look), to_view(camera, box)
    if style == "ellipsoids":
        return draw_ellipsoids(cloud, fade, view, look.background, layer, budget, paint)
    if fade is not None:
        with np.errstate(over="ignore", invalid="ignore"):
            cloud = cloud._replace(opacities=cloud.opacities * fade)
    cloud, complete = thinned(cloud, view, budget)
    return draw_splats(cloud, view, look.background, layer), complete


def _draw_on_gpu(
    g: Gaussians, look: Look, camera: Camera, layer: Layer, uploads: dict[Gaussians, Gaussians]
) -> Picture:
    def find_pixels(box: Box) -> Pixels:
        plain = replace(look, colors=g.colors if look.colors is None else look.colors)  # reads no harmonics
        nothing = empty_layer(box.right - box.left, box.bottom - box.top)
        return _draw_on_cpu(g, plain, camera, "splats", nothing, None, box=box)[0]

    try:
        if g not in uploads:
            uploads[g] = uploaded(g)
        return Picture(
            draw_with_gsplat(uploads[g], look, camera, layer), camera, "gsplat", "", True, find_pixels
        )
    except RuntimeError as error:  # CUDA's errors, and running out of its memory
        raise RendererFailure(f"gsplat failed ({str(error).partition(chr(10))[0]}).") from error
