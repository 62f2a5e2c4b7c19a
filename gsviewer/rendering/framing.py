"""The sphere that a view should hold."""

from typing import Any

import numpy as np

from gsviewer.rendering.arrays import Floats, as_numpy

_SAMPLE = 20_000
_BULK = 0.9  # this share of the Gaussians is surely the subject
_REACH = 1.6  # and so is whatever lies within this many times their radius


def bounding_sphere(means: Any, scales: Any = None, *, bulk: bool = True) -> tuple[Floats, float]:
    """Centre and radius about finite `means` (N, 3), leaving out far-off floaters if `bulk`."""
    if bulk and len(means) > _SAMPLE:
        rows = np.random.default_rng(0).integers(len(means), size=_SAMPLE)
        means, scales = means[rows], None if scales is None else scales[rows]
    points = as_numpy(means).reshape(-1, 3)
    sizes = np.zeros(len(points)) if scales is None else np.abs(as_numpy(scales)).reshape(-1, 3).max(1)
    finite = np.isfinite(points).all(1) & np.isfinite(sizes)
    points, sizes = points[finite], sizes[finite]
    if not len(points):
        return np.zeros(3), 1.0
    if bulk:
        distances = np.linalg.norm(points - np.median(points, 0), axis=1)
        near = distances <= _REACH * np.quantile(distances, _BULK, method="higher")
        points, sizes = points[near], np.minimum(sizes[near], np.quantile(sizes, _BULK, method="higher"))
    centre = (points.min(0) + points.max(0)) / 2
    radius = float((np.linalg.norm(points - centre, axis=1) + 2 * sizes).max())
    return centre, radius or 1.0
