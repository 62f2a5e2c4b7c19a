"""SE(3) as (..., 4, 4) matrices, and twists as (..., 6): a rotation vector, then a translation."""

import torch
from torch import Tensor
from torch.linalg import cross

from gsjepa.geometry.rotations import matrix_to_rotvec, rotate

# The closed forms cancel badly in float32 well before the angle reaches 0, hence the long series.
_SMALL = 0.04


def rigid(rotation: Tensor, translation: Tensor) -> Tensor:
    """(..., 3, 3), (..., 3) -> (..., 4, 4)."""
    top = torch.cat([rotation, translation[..., None]], -1)
    return torch.cat([top, top.new_tensor([0, 0, 0, 1]).expand(*top.shape[:-2], 1, 4)], -2)


def invert(motion: Tensor) -> Tensor:
    """(..., 4, 4) -> (..., 4, 4)."""
    back = motion[..., :3, :3].mT
    return rigid(back, -rotate(back, motion[..., :3, 3]))


def transform(motion: Tensor, points: Tensor) -> Tensor:
    """(..., 4, 4), (..., 3) -> (..., 3)."""
    return rotate(motion[..., :3, :3], points) + motion[..., :3, 3]


def about(motion: Tensor, pivot: Tensor) -> Tensor:
    """The same motion, written with the origin at `pivot`. (..., 4, 4), (..., 3) -> (..., 4, 4)."""
    return rigid(motion[..., :3, :3], transform(motion, pivot) - pivot)


def se3_log(motion: Tensor) -> Tensor:
    """(..., 4, 4) -> (..., 6)."""
    turn, shift = matrix_to_rotvec(motion[..., :3, :3]), motion[..., :3, 3]
    squared, small, angle = _angle(turn)
    half = angle / 2
    second = torch.where(
        small,
        _series(squared, 1 / 12, 1 / 720, 1 / 30240, 1 / 1209600),
        (1 - half * half.cos() / half.sin()) / angle**2,
    )
    swept = cross(turn, shift)
    return torch.cat([turn, shift - swept / 2 + second * cross(turn, swept)], -1)


def se3_distance(a: Tensor, b: Tensor) -> Tensor:
    """Length of the twist from `a` to `b` (eq. 41). (..., 4, 4), (..., 4, 4) -> (...)."""
    return se3_log(invert(a) @ b).norm(dim=-1)


def _angle(rotvecs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The squared angle, where it is small, and an angle that is safe to divide by elsewhere."""
    squared = rotvecs.square().sum(-1, keepdim=True)
    small = squared < _SMALL
    return squared, small, torch.where(small, 1, squared).sqrt()


def _series(x: Tensor, c0: float, c1: float, c2: float, c3: float) -> Tensor:
    return c0 + x * (c1 + x * (c2 + x * c3))
