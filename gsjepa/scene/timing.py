"""Unevenly timed frames, seen as even steps. Training and forecasting must do that alike."""

import numpy as np
from numpy.typing import NDArray

# Intervals within this share of each other are even.
_EVEN = 0.02


def median_interval(times: NDArray) -> float:
    """Between two or more times. Of two middle intervals it is the shorter, and so one that occurred."""
    return float(np.sort(np.diff(times))[(len(times) - 2) // 2])


def even_steps(times: NDArray) -> tuple[float, NDArray | None]:
    """The median interval of T times, and a matrix (K, T - 1) that turns their steps into ones that long.

    Steps run oldest first, and the K <= T - 1 even ones end at the last time. None if they are even already.
    """
    intervals, interval = np.diff(times), median_interval(times)
    if np.abs(intervals / interval - 1).max() < _EVEN:
        return interval, None
    from scipy.interpolate import CubicSpline  # slow to load, and most scenes are evenly timed

    ages = (times - times[-1]) / interval
    count = min(len(intervals), int(_EVEN - ages[0]))
    paths = np.tri(len(times), len(intervals), -1)
    return interval, np.diff(CubicSpline(ages, paths)(np.arange(-count, 1)), axis=0)
