"""One call that draws Gaussians with any renderer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gsjepa.scene import Gaussians
from gsviewer.rendering.arrays import as_numpy
from gsviewer.rendering.camera import Camera
from gsviewer.rendering.cloud import to_cloud, to_view
from gsviewer.rendering.cpu.layer import empty_layer
from gsviewer.rendering.cpu.splats import draw_splats
from gsviewer.rendering.look import checked_look
from gsviewer.rendering.overlays import Overlay
from gsviewer.rendering.picture import Picture


def render(
    g: Gaussians,
    camera: Camera,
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
) -> Picture:
    look = checked_look(len(g), background, size, opacity, colors, weights)
    cloud = to_cloud(g, look, camera)
    fade = np.float32(opacity) * (1 if weights is None else as_numpy(weights, np.float32))
    cloud = cloud._replace(opacities=cloud.opacities * fade)
    pixels = draw_splats(cloud, to_view(camera), look.background, empty_layer(camera.width, camera.height))
    return Picture(pixels.rgb, camera, "cpu", "", True, lambda: pixels)


def warm_up() -> None:
    pass
