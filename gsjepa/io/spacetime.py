"""Spacetime Gaussians: one PLY whose Gaussians are functions of a time that runs from 0 to 1."""

import torch
from torch import Tensor

from gsjepa.io import limits
from gsjepa.io.ply_columns import numbered
from gsjepa.scene import Gaussians, LazyFrames, Trajectory

_USUAL_FRAMES = 50  # the length of the published clips


def animate(columns: dict[str, Tensor], extras: dict[str, Tensor], arguments: dict[str, str]) -> Trajectory:
    """Only the `arguments` of its training run say how long the clip is, and what its colours mean."""
    stated = arguments.get("duration", "")
    frames = limits.FRAMES.check(int(stated) if stated.isdecimal() and int(stated) else _USUAL_FRAMES)
    centre, width = extras.pop("trbf_center"), extras.pop("trbf_scale").exp()
    linear, square, cube = torch.stack([extras.pop(name) for name in numbered("motion", 9)], 1).split(3, 1)
    spin = torch.stack([extras.pop(name) for name in numbered("omega", 4)], 1)
    means, quats, colors = columns["means"], columns["quats"], columns["dc"]
    scales, peak, notes = columns["scales"].exp(), columns["opacity"].sigmoid(), []
    ids = torch.arange(len(means))
    notes.append(f"Spacetime Gaussians are continuous in time; they are sampled at {frames:,} frames.")
    if "f_t_0" in extras:
        notes.append("This full model's colours need its network; only the base colours are shown.")
        if arguments.get("rgbfunction") == "sandwich":  # a network that ends in a sigmoid
            colors = colors.sigmoid()

    def load(frame: int) -> Gaussians:
        elapsed = frame / frames - centre
        dt = elapsed[:, None]
        moved = means + dt * (linear + dt * (square + dt * cube))
        opacities = peak * torch.exp(-((elapsed / width) ** 2))
        return Gaussians(moved, quats + dt * spin, scales, opacities, colors, ids, extras=extras, notes=notes)

    return Trajectory(LazyFrames(frames, load))
