"""Scenery through a camera: one picture a pane. Runs on the render thread."""

import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gsjepa.progress import Progress, silent
from gsviewer import rendering
from gsviewer.inspection.palette import rgb
from gsviewer.inspection.scenery import Scenery
from gsviewer.rendering import Camera, Overlay, Picture


@dataclass(frozen=True)
class Detail:
    budget: int | None = None  # Gaussians over all panes; None draws all
    resolution: float = 1.0


FULL = Detail()


@dataclass(frozen=True, eq=False)
class Exposure:
    scenery: Scenery
    camera: Camera
    pictures: tuple[Picture | None, ...]  # None for a pane with no content
    detail: Detail
    seconds: float

    @property
    def draft(self) -> bool:
        return self.detail != FULL

    @property
    def renderer(self) -> str:
        return next((picture.renderer for picture in self.pictures if picture), "")

    @property
    def note(self) -> str:
        """Why the renderer is not the one asked for."""
        return next((picture.note for picture in self.pictures if picture), "")

    @property
    def count(self) -> int:
        return sum(len(drawing.content.gaussians) for drawing in self.scenery.drawings if drawing.content)


def expose(
    scenery: Scenery,
    camera: Camera,
    density: float,
    detail: Detail,
    progress: Progress = silent,
    *,
    wait: bool,
) -> Exposure:
    """`density` is device pixels to a logical one. Without `wait`, `cpu` serves while another starts."""
    render, look = rendering.render, scenery.look
    began = time.perf_counter()
    camera = camera.resized(
        *(max(round(side * detail.resolution), 1) for side in (camera.width, camera.height))
    )
    density *= detail.resolution
    filled = sum(drawing.content is not None for drawing in scenery.drawings)
    pictures: list[Picture | None] = []
    drawings = list(scenery.drawings)
    for index, drawing in enumerate(scenery.drawings):
        if drawing.content is None:
            pictures.append(None)
            continue
        progress("", 0, 0)
        overlays = [_enlarged(overlay, density) for overlay in drawing.overlays]
        draw = partial(
            render,
            g=drawing.content.gaussians,
            camera=camera,
            style=drawing.content.style or look.style,
            renderer="auto" if drawing.content.style and look.renderer == "gsplat" else look.renderer,
            background=rgb(look.theme.canvas),
            overlays=overlays,
            size=look.size,
            opacity=look.opacity,
            colors=drawing.colors,
            weights=drawing.weights,
            budget=detail.budget and detail.budget // filled,
            wait=wait,
            uploads=drawing.uploads,
        )
        picture, words = drawing.content.develop(draw) if drawing.content.develop else (draw(), "")
        pictures.append(picture)
        if words:
            pane = replace(drawing.pane, subtitle=f"{drawing.pane.subtitle} · {words}")
            drawings[index] = replace(drawing, pane=pane)
            scenery = replace(scenery, drawings=tuple(drawings))
    return Exposure(scenery, camera, tuple(pictures), detail, time.perf_counter() - began)


def _enlarged(overlay: Overlay, density: float) -> Overlay:
    names = [name for name in ("width", "size", "head") if hasattr(overlay, name)]
    return replace(overlay, **{name: np.multiply(getattr(overlay, name), density) for name in names})
