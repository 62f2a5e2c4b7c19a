"""How far a forecast's picture is from the truth's."""

import math

import numpy as np
from numpy.typing import NDArray

from gsjepa.errors import InputError

Image = NDArray[np.uint8]


def difference(picture: Image, truth: Image) -> Image:
    """The absolute difference of each channel. (H, W, 3), (H, W, 3) -> (H, W, 3)."""
    if picture.shape != truth.shape or not picture.dtype == truth.dtype == np.uint8:
        raise InputError("The pictures must be uint8 and of one shape; render both through one camera.")
    return np.maximum(picture, truth) - np.minimum(picture, truth)


def psnr(picture: Image, truth: Image) -> float:
    """In decibels, over all pixels and channels; infinite for equal pictures."""
    squared = float(np.square(difference(picture, truth), dtype=np.uint16).mean())
    return 10 * math.log10(255**2 / squared) if squared else math.inf
