"""Where each toy's points are at a frame. Every motion maps (N, 3) at rest to (N, 3) in the world."""

from functools import reduce
from math import cos, pi, sin

import torch
from torch import Tensor

from gsjepa.geometry.rotations import rotate, rotvec_to_matrix

_X, _Y, _Z = torch.eye(3)


def lie_still(points: Tensor, frame: float) -> Tensor:
    return points


def fly(points: Tensor, frame: float) -> Tensor:
    """Nose first round a wavy circuit, rolling."""
    lap = 0.075 * (frame - 20) + 0.12 * sin(0.13 * (frame - 20)) + 0.05
    climb = -0.55 * sin(2 * lap - 2.4)
    place = 0.85 * sin(lap), 2.05 + 0.24 * cos(2 * lap - 2.4), -0.15 + 0.55 * cos(lap)
    return _posed(points, place, 0.09 * (frame - 27) * _Y, (climb - pi / 2) * _Z, lap * _Y)


def swim(points: Tensor, frame: float) -> Tensor:
    """Round a circle, as a wave runs from head to tail."""
    aft = 0.47 - points[:, :1]
    wave = 0.15 * aft**2 * (0.36 * frame - 3.2 * aft).sin() - 0.12 * (aft - 0.4) ** 2
    lap = 0.06 * (frame - 20) + 0.15
    place = 0.5 * sin(lap), 1 + 0.1 * sin(0.14 * frame), 0.5 * cos(lap) - 0.1
    return _posed(points + wave * _Z, place, 0.25 * cos(0.14 * frame) * _Z, lap * _Y)


def tumble(points: Tensor, frame: float) -> Tensor:
    """About an axis that itself goes round, as a thrown body does."""
    place = 0.05 + 0.12 * sin(0.09 * frame), 0.54 + 0.12 * sin(0.16 * frame), 1 + 0.1 * cos(0.11 * frame)
    return _posed(points, place, 0.07 * frame * _Z, 0.8 * _X, (0.06 * frame + 0.25 * sin(0.15 * frame)) * _Y)


def spin(points: Tensor, frame: float) -> Tensor:
    """Leaning, nodding and wandering."""
    place = 1.05 + 0.15 * cos(0.08 * frame), 0.02, 0.1 + 0.15 * sin(0.08 * frame)
    lean = 0.3 + 0.07 * sin(0.25 * frame)
    return _posed(points, place, 0.05 * frame * _Y, lean * _X, 0.11 * (frame - 10) * _Y)


def sway(points: Tensor, frame: float) -> Tensor:
    """In a gusting wind, the more the higher."""
    gust = 0.2 * sin(0.19 * frame + 0.6) * _Z + 0.1 * sin(0.12 * frame) * _X + 0.3 * sin(0.15 * frame) * _Y
    return _posed(rotate(rotvec_to_matrix(points[:, 1:2] * gust), points), (-1.2, 0, 0), 0.7 * _Y)


def _posed(points: Tensor, place: tuple[float, float, float], *turns: Tensor) -> Tensor:
    """Turned by each rotation vector in order, then moved to `place`."""
    rotation = reduce(torch.matmul, rotvec_to_matrix(torch.stack(turns)).mT)
    return points @ rotation + torch.tensor(place)
