"""Unevenly timed frames, seen as even steps. Training and forecasting must do that alike."""

import numpy as np
from numpy.typing import NDArray

# Intervals within this share of each other are even.
_EVEN = 0.02


def even_steps(times: NDArray) -> tuple[float, NDArray | None]:
    """The median interval of T times, and a matrix (K, T - 1) that turns their steps into ones that long.

    Steps run oldest first, and the K <= T - 1 even ones end at the last time. None if they are even already.
    """
    intervals = np.diff(times)
    interval = float(np.sort(intervals)[(len(intervals) - 1) // 2])
    if np.abs(intervals / interval - 1).max() < _EVEN:
        return interval, None
    from scipy.interpolate import CubicSpline  # slow to load, and most scenes are evenly timed

    ages = (times - times[-1]) / interval
    count = min(len(intervals), int(_EVEN - ages[0]))
    paths = np.tri(len(times), len(intervals), -1)
    return interval, np.diff(CubicSpline(ages, paths)(np.arange(-count, 1)), axis=0)
