"""How closely the CPU's splats follow gsplat's maths, and its ellipsoids Open3D's.

python benchmarks/rendering_agreement.py DATA_FOLDER
"""

import argparse
import math
from pathlib import Path

import numpy as np
import torch
from gsplat.cuda import _torch_impl as reference

import gsjepa
import gsviewer
from gsviewer.rendering import Orbit


def composite(
    means, quats, scales, opacities, colors, viewmats, Ks, width, height, near_plane=0.01, sh_degree=None
):
    """What `gsplat.rasterization` draws, in float64, one Gaussian at a time over gsplat's own projection.

    Returns colour, transmittance, summed weighted depths, and the row at which each pixel is half opaque.
    """
    means, quats, scales, opacities, colors, viewmats, Ks = (
        values.double() for values in (means, quats, scales, opacities, colors, viewmats, Ks)
    )
    covars, _ = reference._quat_scale_to_covar_preci(quats, scales, compute_preci=False)
    projected = reference._fully_fused_projection(means, covars, viewmats, Ks, width, height, 0.3, near_plane)
    radii, centres, depths, conics = (values[0].numpy() for values in projected[:4])
    if sh_degree is not None:
        directions = means - viewmats[0].inverse()[:3, 3]
        colors = (reference._spherical_harmonics(sh_degree, directions, colors) + 0.5).clamp(min=0)
    values, opacities = np.column_stack([colors.numpy(), depths]), opacities.numpy()
    total, clear = np.zeros((height, width, 4)), np.ones((height, width))
    going, rows = np.ones((height, width), bool), np.full((height, width), -1)
    corners = (
        np.nan_to_num(np.hstack([centres - radii, centres + radii + 1]))
        .clip(0, [width, height] * 2)
        .astype(int)
    )
    for row in depths.argsort(kind="stable"):
        left, top, right, bottom = corners[row]
        box = np.s_[top:bottom, left:right]
        if not radii[row].all() or not going[box].any():
            continue
        dx = np.arange(left, right) + 0.5 - centres[row, 0]
        dy = np.arange(top, bottom)[:, None] + 0.5 - centres[row, 1]
        a, b, c = conics[row]
        alpha = np.minimum(opacities[row] * np.exp(-0.5 * (a * dx * dx + c * dy * dy) - b * dx * dy), 0.999)
        alpha[alpha < 1 / 255] = 0
        going[box] &= clear[box] * (1 - alpha) > 1e-4
        weight = alpha * clear[box] * going[box]
        rows[box][(clear[box] > 0.5) & (clear[box] - weight <= 0.5)] = row
        total[box] += weight[..., None] * values[row]
        clear[box] -= weight
    return total[..., :3], clear, total[..., 3], rows


def reference_picture(g, camera, background=(0, 0, 0)):
    """Colours in 0..1, and rows."""
    constant = (g.colors.double()[:, None] - 0.5) / gsjepa.scene.SH_C0
    harmonics = constant if g.sh is None else torch.cat([constant, g.sh], 1)
    view = torch.tensor(camera.viewmat)[None], torch.tensor(camera.K)[None], camera.width, camera.height
    degree = math.isqrt(harmonics.shape[1]) - 1
    colour, clear, _, rows = composite(
        g.means, g.quats, g.scales, g.opacities, harmonics, *view, camera.near, degree
    )
    return (colour + clear[..., None] * background).clip(0, 1), rows


def psnr(rgb, expected):
    return -10 * math.log10(np.square(rgb / 255 - expected).mean() + 1e-30)


def silhouette_overlap(g, camera):
    """Intersection over union of what `open3d` and `cpu` paint, in white on black."""
    white = np.ones((len(g), 3))
    pictures = [gsviewer.render(g, camera, "ellipsoids", name, colors=white) for name in ("open3d", "cpu")]
    if pictures[0].note:
        raise SystemExit(pictures[0].note)
    a, b = (picture.rgb.max(-1) > 8 for picture in pictures)
    return (a & b).sum() / (a | b).sum()


def main():
    from rendering import CAPTURES, generated

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds captures/")
    folder = parser.parse_args().data / "captures"
    for name in "generated", *CAPTURES[:3]:
        g = generated(100_000) if name == "generated" else gsjepa.open(folder / name)[0]
        orbit = Orbit.framing(g.means, g.scales)
        cameras = orbit.camera(960, 540), orbit.zoomed(8).camera(333, 217)
        outside, inside = (
            psnr(gsviewer.render(g, camera, renderer="cpu").rgb, reference_picture(g, camera)[0])
            for camera in cameras
        )
        overlap = silhouette_overlap(g, cameras[0])
        print(
            f"{name:22} {outside:.1f} dB, from inside at 333x217 {inside:.1f} dB, silhouettes {overlap:.1%}"
        )


if __name__ == "__main__":
    main()
