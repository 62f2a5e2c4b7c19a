"""How to show Gaussians, apart from what they are."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gsjepa.errors import InputError
from gsviewer.rendering.arrays import as_numpy


@dataclass(frozen=True, eq=False)
class Look:
    background: tuple[float, float, float]
    size: float
    opacity: float
    colors: Any  # (N, 3) in place of colours and harmonics, or None
    weights: Any  # (N,) multiplies opacity, or None


def checked_look(count: int, background: Any, size: float, opacity: float, colors: Any, weights: Any) -> Look:
    behind = as_numpy(background)
    if behind.shape != (3,) or not ((behind >= 0) & (behind <= 1)).all():
        raise InputError(f"background is {background!r}; give red, green and blue, each from 0 to 1.")
    for name, factor in ("size", size), ("opacity", opacity):
        if not 0 <= factor < math.inf:
            raise InputError(f"{name} is {factor}; give a factor of 0 or more.")
    for name, values, shape in ("colors", colors, (count, 3)), ("weights", weights, (count,)):
        if values is not None and tuple(np.shape(values)) != shape:
            raise InputError(f"{name} has shape {tuple(np.shape(values))}; these Gaussians need {shape}.")
    return Look(tuple(behind.tolist()), float(size), float(opacity), colors, weights)
