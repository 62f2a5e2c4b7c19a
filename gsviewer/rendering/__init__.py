"""Pictures of Gaussians. Cameras, overlays and `Picture` need only NumPy; `render` loads on first use."""

from typing import TYPE_CHECKING

from gsjepa.lazy import lazy_exports
from gsviewer.rendering.camera import Camera
from gsviewer.rendering.choices import RENDERERS, STYLES
from gsviewer.rendering.orbit import UP_AXES, VIEWS, Orbit
from gsviewer.rendering.overlays import Arrows, Axes, Lines, Overlay, Points, axis_gizmo
from gsviewer.rendering.picture import Picture

if TYPE_CHECKING:
    from gsviewer.rendering.drawing import render, warm_up
    from gsviewer.rendering.renderers import renderer_problems, shutdown

__all__ = [
    "RENDERERS",
    "STYLES",
    "UP_AXES",
    "VIEWS",
    "Arrows",
    "Axes",
    "Camera",
    "Lines",
    "Orbit",
    "Overlay",
    "Picture",
    "Points",
    "axis_gizmo",
    "render",
    "renderer_problems",
    "shutdown",
    "warm_up",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "render": "gsviewer.rendering.drawing",
        "renderer_problems": "gsviewer.rendering.renderers",
        "shutdown": "gsviewer.rendering.renderers",
        "warm_up": "gsviewer.rendering.drawing",
    },
)
