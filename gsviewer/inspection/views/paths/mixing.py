"""Viewports that mix two pictures: ghosts, and the difference from the truth. Runs on the render thread."""

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gsjepa.forecast.pictures import difference, psnr
from gsviewer.inspection.palette import DARK, LUMA, Theme, ramp, rgb
from gsviewer.inspection.panes import Legend
from gsviewer.inspection.views.paths.display import route_colour
from gsviewer.rendering import Picture

if TYPE_CHECKING:
    from gsjepa import Gaussians

_LARGEST = 0.5  # difference on the scale
_FADE_IN = 0.04  # smaller ones melt into the canvas
_ORANGE = np.array([16, 8, 0], np.uint16)  # sixteenths of each channel; the rest is blue

DIFFERENCE_LEGEND = Legend(
    "Pixel difference", span=(0, _LARGEST), note="from the truth, both as splats on black"
)


def differenced(truth: "Gaussians", theme: Theme, draw: "partial[Picture]") -> tuple[Picture, str]:
    """Both are drawn as papers draw them, whatever the toolbar says, so that the PSNR means one thing."""
    renderer = draw.keywords["renderer"].replace("open3d", "auto")
    plain = partial(draw, style="splats", renderer=renderer, background=(0, 0, 0), overlays=())
    plain = partial(plain, size=1, opacity=1, colors=None, weights=None)
    ours, true = plain(), plain(g=truth)
    shares = np.arange(256) / 255
    solid = np.minimum(shares / _FADE_IN, 1)[:, None]
    colours = solid * ramp()[np.minimum(255 * shares / _LARGEST, 255).astype(int)] + (1 - solid) * rgb(
        theme.canvas
    )
    apart = difference(ours.rgb, true.rgb)
    largest = np.maximum(np.maximum(apart[..., 0], apart[..., 1]), apart[..., 2])
    shown = replace(ours, rgb=(255 * colours).round().astype(np.uint8).take(largest, axis=0))
    if draw.keywords["budget"]:  # a draft's figure would be wrong
        return shown, "PSNR …"
    score = psnr(ours.rgb, true.rgb)
    return shown, f"PSNR {score:.1f} dB" if math.isfinite(score) else "no difference"


def greyed(gaussians: "Gaussians", theme: Theme) -> NDArray[np.float32]:
    """(N, 3) their own brightness, kept well away from the canvas's."""
    brightness = np.clip(gaussians.colors.cpu().numpy() @ LUMA, 0, 1).astype(np.float32)
    return np.repeat((0.7 * brightness + 0.3 * (theme == DARK))[:, None], 3, axis=1)


def ghost_legend(names: tuple[str, str], theme: Theme) -> Legend:
    orange, blue = (route_colour(route, theme) for route in ("direct", "composed"))
    colours = (orange, blue) if names[0] == "direct" else (blue, orange)
    swatches = tuple((f"{name} alone", colour) for name, colour in zip(names, colours, strict=True))
    return Legend("Fringes", swatches, note="none where they agree")


def ghosted(
    under: "Gaussians",
    rows: NDArray[np.int64],
    greys: NDArray[np.float32] | None,
    orange_over: bool,
    theme: Theme,
    draw: "partial[Picture]",
) -> tuple[Picture, str]:
    """One picture in the orange part of the light, and `under` in the blue: equal pictures come out whole.

    `under` is faded as its `rows` of the pane's own Gaussians are, and unless it has `greys`, tinted so too.
    """

    def carried(name: str) -> Any:
        return None if draw.keywords[name] is None else draw.keywords[name][rows]

    ours = draw()
    other = draw(g=under, colors=carried("colors") if greys is None else greys, weights=carried("weights"))
    # On a light canvas a body takes light away, so that the other colour is left.
    share = _ORANGE if orange_over == (theme == DARK) else 16 - _ORANGE
    return replace(ours, rgb=((ours.rgb * share + other.rgb * (16 - share)) >> 4).astype(np.uint8)), ""
