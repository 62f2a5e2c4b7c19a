"""Surfaces covered evenly with flat Gaussians."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from gsjepa.geometry.rotations import matrix_to_quat, rotvec_to_matrix
from gsjepa.scene import Gaussians

Triple = tuple[float, float, float]

# Standard deviations in units of the spacing: wide enough to close the surface, and no blurrier.
_SHAPE = torch.tensor([0.66, 0.56, 0.1])
_LIGHT = normalize(torch.tensor([0.35, 0.8, 0.5]), dim=0)
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@dataclass(frozen=True)
class Surface:
    points: Tensor  # (N, 3)
    axes: Tensor  # (N, 3, 3); the columns are two tangents, then the normal
    spacing: float

    def placed(self, shift: Triple = (0, 0, 0), turn: Triple = (0, 0, 0)) -> "Surface":
        """Turned by a rotation vector, then shifted."""
        rotation = rotvec_to_matrix(torch.tensor(turn, dtype=torch.float32))
        return Surface(self.points @ rotation.T + torch.tensor(shift), rotation @ self.axes, self.spacing)

    def stretched(self, factors: Triple) -> "Surface":
        stretch = torch.tensor(factors)
        return Surface(self.points * stretch, orthonormal(self.axes * stretch[:, None]), self.spacing)

    def painted(self, color: str, *marks: tuple[Tensor, str], shading: float = 0.22) -> Gaussians:
        """Each mark is a mask of the points and their colour. Light is baked in, as in a capture."""
        colors = rgb(color).repeat(len(self.points), 1)
        for mask, mark in marks:
            colors[mask] = rgb(mark)
        light = 1 - shading * (1 - self.axes[:, :, 2] @ _LIGHT)
        scales = (self.spacing * _SHAPE).repeat(len(colors), 1)
        opacities = torch.full((len(colors),), 0.95)
        return Gaussians(self.points, matrix_to_quat(self.axes), scales, opacities, colors * light[:, None])


def rgb(color: str) -> Tensor:
    return torch.tensor(list(bytes.fromhex(color.removeprefix("#")))) / 255


def orthonormal(axes: Tensor) -> Tensor:
    """The rotation that keeps the first column's direction and the plane of the first two. (N, 3, 2 | 3)."""
    first = normalize(axes[:, :, 0])
    normal = normalize(torch.linalg.cross(first, axes[:, :, 1]))
    return torch.stack([first, torch.linalg.cross(normal, first), normal], -1)


def lathed(profile: Sequence[tuple[float, float]], spacing: float) -> Surface:
    """Rings about the y axis, through a profile of (radius, y) that runs from the bottom to the top."""
    corners = np.array(profile)
    along = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    stops = np.linspace(0, along[-1], round(along[-1] / spacing) + 1)
    edges = torch.tensor(np.stack([np.interp(stops, along, column) for column in corners.T], 1)).float()
    rings, slopes = (edges[1:] + edges[:-1]) / 2, edges.diff(dim=0)
    counts = (math.tau * rings[:, 0] / spacing).round().clamp(min=3).long()
    ring = torch.repeat_interleave(counts)
    angle = math.tau * torch.arange(len(ring)) / counts[ring] + _GOLDEN_ANGLE * ring
    outward = torch.stack([angle.sin(), torch.zeros_like(angle), angle.cos()], 1)
    radial = torch.stack([outward, torch.tensor([0.0, 1, 0]).expand_as(outward)], -1)
    tangents = torch.cat(
        [torch.linalg.cross(*radial.flip(-1).unbind(-1))[..., None], radial @ slopes[ring, :, None]], -1
    )
    return Surface((radial @ rings[ring, :, None])[..., 0], orthonormal(tangents), spacing)


def ball(radius: float, spacing: float) -> Surface:
    return lathed(
        [(radius * math.sin(a), -radius * math.cos(a)) for a in np.linspace(0, math.pi, 12)], spacing
    )


def plate(inside: Callable[[Tensor, Tensor], Tensor], spacing: float, reach: float = 0.7) -> Surface:
    """The part of the plane z = 0, within `reach` of the origin, where `inside(x, y)` holds."""
    steps = math.ceil(reach / spacing)
    line = spacing * (torch.arange(-steps, steps) + 0.5)
    points = torch.cartesian_prod(line, line, torch.zeros(1))
    points = points[inside(points[:, 0], points[:, 1])]
    return Surface(points, torch.eye(3).expand(len(points), 3, 3), spacing)


def leaf(length: float, width: float, spacing: float) -> Surface:
    """An ellipse that runs from the origin along +x."""
    return plate(lambda x, y: (2 * x / length - 1) ** 2 + (2 * y / width) ** 2 < 1, spacing)
