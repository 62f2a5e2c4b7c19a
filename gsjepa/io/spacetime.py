"""Spacetime Gaussians: one PLY whose Gaussians are functions of a time that runs from 0 to 1."""

import torch
from torch import Tensor

from gsjepa.io.ply_columns import numbered
from gsjepa.scene import Gaussians, LazyFrames, Trajectory

_FRAMES = 50  # the file does not say, and this is the length of clip that its trainer defaults to


def animate(columns: dict[str, Tensor], extras: dict[str, Tensor]) -> Trajectory:
    centre, width = extras.pop("trbf_center"), extras.pop("trbf_scale").exp()
    linear, square, cube = torch.stack([extras.pop(name) for name in numbered("motion", 9)], 1).split(3, 1)
    spin = torch.stack([extras.pop(name) for name in numbered("omega", 4)], 1)
    means, quats, colors = columns["means"], columns["quats"], columns["dc"]
    scales, peak, notes = columns["scales"].exp(), columns["opacity"].sigmoid(), []
    ids = torch.arange(len(means))
    notes.append(f"Spacetime Gaussians are continuous in time; they are sampled at {_FRAMES} frames.")
    if "f_t_0" in extras:
        notes.append("This full model's colours need its network; only the base colours are shown.")

    def load(frame: int) -> Gaussians:
        elapsed = frame / _FRAMES - centre
        dt = elapsed[:, None]
        moved = means + dt * (linear + dt * (square + dt * cube))
        opacities = peak * torch.exp(-((elapsed / width) ** 2))
        return Gaussians(moved, quats + dt * spin, scales, opacities, colors, ids, extras=extras, notes=notes)

    return Trajectory(LazyFrames(_FRAMES, load))
