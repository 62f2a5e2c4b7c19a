"""The call to `gsplat.rasterization`. Tensors on the GPU stay there, and only the picture returns."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gsjepa.geometry.rotations import normalize_quat
from gsjepa.scene import SH_C0, Gaussians
from gsjepa.scene.arrays import as_tensor
from gsviewer.rendering.arrays import as_numpy
from gsviewer.rendering.camera import Camera
from gsviewer.rendering.cpu.layer import Layer, lay_over
from gsviewer.rendering.look import Look

_LARGEST = 1e7  # pixels; gsplat keeps a splat's radius in 32 bits


def uploaded(g: Gaussians) -> Gaussians:
    """What is drawn of `g`, on its own GPU or else the current one."""
    drawn = g.replace(ids=None, groups=None, features=None, extras=None)
    return drawn if g.means.is_cuda else drawn.to("cuda")


@torch.no_grad()
def draw_with_gsplat(g: Gaussians, look: Look, camera: Camera, layer: Layer) -> NDArray[np.uint8]:
    from gsplat import rasterization

    overlaid = bool(layer.covered.any())
    arguments = _arguments(g, look, camera)
    if len(arguments["means"]):
        images, alphas, _ = rasterization(**arguments, render_mode="RGB+ED" if overlaid else "RGB")
    else:
        images = arguments["means"].new_zeros(1, camera.height, camera.width, 4)
        alphas = images[..., 3:]
    clear = 1 - alphas[0]
    colours = images[0, ..., :3] + clear * clear.new_tensor(look.background)
    rgb = as_numpy((colours * 255 + 0.5).clamp(0, 255).to(torch.uint8), np.uint8)
    if overlaid:
        depth, through = _downloaded(torch.stack([images[0, ..., 3], clear[..., 0]]))
        lay_over(layer, rgb, depth, through, look.background)
    return rgb


def _downloaded(values: Tensor) -> NDArray[Any]:
    """Into pinned memory, which torch reuses: fresh pages would cost many times the transfer."""
    return torch.empty(values.shape, pin_memory=values.is_cuda).copy_(values).numpy()


def _arguments(g: Gaussians, look: Look, camera: Camera) -> dict[str, Any]:
    """gsplat is given finite numbers only, with the camera at the origin, where float32 is finest."""
    device = g.means.device

    def floats(values: Any) -> Tensor:
        return as_tensor(values).to(device, torch.float32)

    means = (g.means.double() - torch.tensor(camera.position, device=device)).float()
    viewmat = floats(camera.viewmat).clone()
    viewmat[:3, 3] = 0
    opacities = floats(g.opacities) * look.opacity
    for factor in g.existence, look.weights:
        opacities = opacities if factor is None else opacities * floats(factor)
    colors = floats(g.colors if look.colors is None else look.colors)
    usable = g.valid & (means.sum(1) + colors.sum(1) + opacities).isfinite()
    degree = None
    if g.sh is not None and look.colors is None:
        degree = math.isqrt(g.sh.shape[1] + 1) - 1
        colors = torch.cat([(colors[:, None] - 0.5) / SH_C0, floats(g.sh)], 1).nan_to_num_(0, 0, 0)
    else:
        colors = colors.nan_to_num(0, 0, 0).clamp_(min=0)
    largest = (means @ viewmat[2, :3]).abs()[:, None] * (_LARGEST / camera.focal[0])
    return {
        "means": means.nan_to_num(0, 0, 0),
        "quats": normalize_quat(floats(g.quats).nan_to_num(0, 0, 0)),
        "scales": (floats(g.scales).abs() * look.size).minimum(largest).nan_to_num(0, 0, 0),
        "opacities": torch.where(usable, opacities.clamp(0, 1), 0),
        "colors": colors,
        "viewmats": viewmat[None],
        "Ks": floats(camera.K)[None],
        "width": camera.width,
        "height": camera.height,
        "near_plane": camera.near,
        "far_plane": 1e38,
        "sh_degree": degree,
        "packed": False,  # faster for one camera
    }
