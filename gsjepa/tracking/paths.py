"""Where rows have been. Paths are (T + 1, N, 3), oldest first, and NaN where a row was absent."""

from dataclasses import dataclass

import numpy as np

from gsjepa.matching.arrays import Floats, squared
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy


def known_means(gaussians: Gaussians) -> Floats:
    """(N, 3) centres, NaN in every row that is not active."""
    means, active = as_numpy(gaussians.means), as_numpy(gaussians.active)
    return means if active.all() else np.where(active[:, None], means, np.nan)


@dataclass(frozen=True)
class Extent:
    centre: Floats  # (3,)
    radius: float
    rounding: float  # the squared error of storing a position, in radii

    @classmethod
    def of(cls, means: Floats) -> "Extent":
        centre = np.array([axis.mean(dtype=np.float64) for axis in means.T])
        radius = float(np.median(np.sqrt(squared(means - centre)))) or 1.0
        # By value, because doubles that were once float32 still have its rounding.
        precision = 2e-7 if np.array_equal(means, means.astype(np.float32, copy=False)) else 4e-16
        return cls(centre, radius, float(precision * np.linalg.norm(centre) / radius + 1e-6) ** 2)

    def in_radii(self, points: Floats) -> Floats:
        """(..., 3) about the centre, in float64."""
        return (points - self.centre) / self.radius


def mean_travel(paths: Floats) -> Floats:
    """(N,) the mean squared distance from where each row was to where it is; NaN if it has no past."""
    total, frames = np.zeros((2, paths.shape[1]))
    for past in paths[:-1]:
        squares = np.square(past - paths[-1]) @ np.ones(3, paths.dtype)
        total += np.fmax(squares, 0)
        frames += squares >= 0
    return total / np.where(frames, frames, np.nan)
