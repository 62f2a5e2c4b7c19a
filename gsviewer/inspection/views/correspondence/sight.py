"""What the camera is looking at, coarsely: markers and faded neighbours follow it, but not every move."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gsviewer.inspection.views.correspondence.findings import Rows, Values
from gsviewer.rendering import Orbit

_ZOOM, _SHIFT = 1.35, 0.3  # the factor, and the share of the radius, that make another sight
_SPACING = 0.16  # between markers, in radii
_CANDIDATES = 3_000


@dataclass(frozen=True)
class Sight:
    centre: tuple[float, float, float] = (0, 0, 0)
    radius: float = 1.0

    @classmethod
    def of(cls, orbit: Orbit) -> "Sight":
        return cls(orbit.target, orbit.distance * math.tan(orbit.fov / 2))

    def resembles(self, other: "Sight") -> bool:
        near = math.dist(self.centre, other.centre) < _SHIFT * self.radius
        return near and 1 / _ZOOM < other.radius / self.radius < _ZOOM

    def spread(self, places: Values, most: int) -> Rows:
        """Up to `most` of `places` (N, 3) that lie in sight and apart, the earlier first. All, if they fit."""
        if len(places) <= most:
            return np.arange(len(places))
        offsets = (places - self.centre) / self.radius
        near = np.flatnonzero(np.einsum("ij,ij->i", offsets, offsets) < 4)[:_CANDIDATES]
        free, kept = np.ones(len(near), bool), []
        offsets = offsets[near]
        while free.any() and len(kept) < most:
            kept.append(first := int(free.argmax()))
            apart = offsets - offsets[first]
            free &= np.einsum("ij,ij->i", apart, apart) > _SPACING**2
        return near[kept]


def between(start: Orbit, end: Orbit, fraction: float) -> Orbit:
    """A flight that zooms evenly, and backs off on the way if it would lose sight of both ends."""
    if fraction >= 1:
        return end
    travel = math.dist(start.target, end.target)
    distance = start.distance ** (1 - fraction) * end.distance**fraction
    # The target moves as the distance does, so that it does not race across a close-up.
    zoomed = abs(end.distance - start.distance) > 0.5 * max(start.distance, end.distance)
    share = (distance - start.distance) / (end.distance - start.distance) if zoomed else fraction
    x, y, z = (a + share * (b - a) for a, b in zip(start.target, end.target, strict=True))
    distance = distance if zoomed else max(distance, travel * math.sin(math.pi * fraction))
    return replace(end, target=(x, y, z), distance=distance)
