"""What the camera is looking at, coarsely: markers and faded neighbours follow it, but not every move."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gsviewer.inspection.views.correspondence.findings import Rows, Values
from gsviewer.rendering import Orbit

_ZOOM, _SHIFT = 1.35, 0.3  # the factor, and the share of the radius, that make another sight
_SPACING = 0.2  # between markers, in radii
_CANDIDATES = 3_000
_TURNS = (
    (0, 0),
    *((right, down) for right in (0.5, -0.5, 1, -1, 1.5) for down in (0, 0.4)),
    (0, 0.7),
)  # radians
_CLEAR = 0.5  # the squared share of a gap, and of a face, that is enough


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
        """All of `places` (N, 3) if they fit, else `most` that lie in sight and apart, the earlier first."""
        if len(places) <= most:
            return np.arange(len(places))
        offsets = (places - self.centre) / self.radius
        near = np.flatnonzero(np.einsum("ij,ij->i", offsets, offsets) < 4)[:_CANDIDATES]
        offsets = offsets[near]
        kept = _apart(offsets, _SPACING, most)
        kept = kept if 2 * len(kept) > most else _apart(offsets, _SPACING / 2, most)
        return near[kept]


def _apart(points: Values, spacing: float, most: int) -> list[int]:
    free, kept = np.ones(len(points), bool), list[int]()
    while free.any() and len(kept) < most:
        kept.append(int(free.argmax()))
        offsets = points - points[kept[-1]]
        free &= np.einsum("ij,ij->i", offsets, offsets) > spacing**2
    return kept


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
    azimuth = start.azimuth + fraction * math.remainder(end.azimuth - start.azimuth, math.tau)
    elevation = start.elevation + fraction * (end.elevation - start.elevation)
    return replace(end, target=(x, y, z), distance=distance, azimuth=azimuth, elevation=elevation)


def revealing(orbit: Orbit, gaps: Values, spreads: Values) -> Orbit:
    """Turned no further than it takes to see across `gaps` (N, 3), and the faces of covariances `spreads`.

    Otherwise a child may hide its sibling, and a flat Gaussian is a mere line.
    """
    lengths = np.linalg.norm(gaps, axis=1, keepdims=True)
    directions = gaps / np.where(lengths > 0, lengths, np.inf)
    faces = np.linalg.eigvalsh(spreads)[:, 1:].prod(1).clip(min=1e-300)

    def clarity(turned: Orbit) -> float:
        axes = turned.camera(1, 1).viewmat[:3, :3]
        across = 1 - np.abs(directions @ axes[2]).max(initial=0) ** 2
        facing = (np.linalg.det(axes[:2] @ spreads @ axes[:2].T) / faces).mean()
        return min(across, _CLEAR) * min(facing, _CLEAR)

    return max((orbit.orbited(*turn) for turn in _TURNS), key=clarity)
