"""Where rows have been. Paths are (T + 1, N, 3), oldest first, and NaN where a row was absent."""

import numpy as np

from gsjepa.matching.arrays import Floats, squared
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy


def known_means(gaussians: Gaussians) -> Floats:
    """(N, 3) centres, NaN in every row that is not active."""
    means, active = as_numpy(gaussians.means), as_numpy(gaussians.active)
    return means if active.all() else np.where(active[:, None], means, np.nan)


def normalised(paths: Floats) -> tuple[Floats, float]:
    """The paths about their centre, in radii, and the squared error of storing them."""
    now = paths[-1]
    centre = np.array([axis.mean(dtype=np.float64) for axis in now.T])
    # NumPy is several times slower at broadcasting over a last axis of three.
    centred = (paths.reshape(len(paths), -1) - np.tile(centre, len(now))).reshape(paths.shape)
    radius = float(np.median(np.sqrt(squared(centred[-1])))) or 1.0
    # By value, because doubles that were once float32 still have its rounding.
    precision = 2e-7 if np.array_equal(now, now.astype(np.float32, copy=False)) else 4e-16
    rounding = precision * np.linalg.norm(centre) / radius + 1e-6
    centred /= radius
    return centred, float(rounding**2)


def mean_travel(paths: Floats) -> Floats:
    """(N,) the mean squared distance from where each row was to where it is; NaN if it has no past."""
    total, frames = np.zeros((2, paths.shape[1]))
    for past in paths[:-1]:
        squares = np.square(past - paths[-1]) @ np.ones(3)
        total += np.fmax(squares, 0)
        frames += squares >= 0
    return total / np.where(frames, frames, np.nan)
