"""Splits, merges, births and deaths, planned once on the toys at rest."""

import torch
from torch import Generator, Tensor

from gsjepa.geometry.rotations import quat_to_matrix, rotate
from gsjepa.scene import Gaussians
from gsjepa.worlds.toybox.surfaces import rgb

_SPLIT_SHRINK = 1.6  # as in 3DGS


def split(parents: Gaussians, random: Generator) -> Gaussians:
    """Two smaller children inside each parent, on either side of its centre: rows 2i and 2i + 1."""
    draws = torch.randn(len(parents), 3, generator=random)
    draws *= (0.6 + 0.5 * torch.rand(len(parents), 1, generator=random)) / draws.norm(dim=1, keepdim=True)
    offsets = rotate(quat_to_matrix(parents.quats), draws * parents.scales)
    children = parents[torch.arange(len(parents)).repeat_interleave(2)]
    means = children.means + torch.stack([offsets, -offsets], 1).flatten(0, 1)
    return children.replace(means=means, scales=children.scales / _SPLIT_SHRINK)


def merge(a: Gaussians, b: Gaussians) -> Gaussians:
    """Gaussians with the mean and covariance of each pair, in equal parts."""
    apart = (a.means - b.means) / 2
    covars = (a.covars + b.covars) / 2 + apart[:, :, None] * apart[:, None, :]
    return Gaussians.from_covars(
        (a.means + b.means) / 2,
        covars,
        opacities=(a.opacities + b.opacities) / 2,
        colors=(a.colors + b.colors) / 2,
        groups=a.groups,
    )


def neighbour_pairs(surface: Gaussians, count: int, random: Generator) -> Tensor:
    """(count, 2) rows that lie side by side and look alike. No row is in two pairs."""
    looks = torch.cat([surface.means, surface.colors], 1)
    gaps = torch.cdist(looks, looks).fill_diagonal_(torch.inf)
    nearest = gaps.argmin(1).tolist()
    free, pairs = set(range(len(surface))), []
    for row in torch.randperm(len(surface), generator=random).tolist():
        if {row, nearest[row]} <= free:
            free -= {row, nearest[row]}
            pairs.append((row, nearest[row]))
    return torch.tensor(pairs[:count])


def sparks(count: int, random: Generator) -> Gaussians:
    """Tongues of flame behind the rocket's nozzle, which cool and narrow with distance."""
    aft, width = torch.rand(2, count, 1, generator=random)
    aside = 0.04 * (1 - 0.7 * aft) * torch.randn(count, 2, generator=random)
    means = torch.cat([aside[:, :1], -0.5 - 0.4 * aft, aside[:, 1:]], 1)
    scales = (0.7 + 0.5 * width) * (1 - 0.4 * aft) * torch.tensor([0.026, 0.06, 0.02])
    quats = torch.tensor([1.0, 0, 0, 0]) + 0.06 * torch.randn(count, 4, generator=random)
    return Gaussians(means, quats, scales, 0.85 - 0.3 * aft, rgb("#fff07a").lerp(rgb("#ff5a14"), aft))
