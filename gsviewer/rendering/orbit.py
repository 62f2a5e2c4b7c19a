"""The camera that a user steers. Every move returns a new `Orbit`, in whatever units the scene has."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gsjepa.errors import InputError
from gsviewer.rendering.arrays import Floats, as_numpy
from gsviewer.rendering.camera import Camera
from gsviewer.rendering.framing import bounding_sphere

Point = tuple[float, float, float]

# For each up axis, the world's directions of up and of the side that the front view looks from.
_UP_AND_FRONT = {
    "+x": ((1, 0, 0), (0, 0, 1)),
    "-x": ((-1, 0, 0), (0, 0, -1)),
    "+y": ((0, 1, 0), (0, 0, 1)),
    "-y": ((0, -1, 0), (0, 0, -1)),
    "+z": ((0, 0, 1), (0, -1, 0)),
    "-z": ((0, 0, -1), (0, 1, 0)),
}
UP_AXES = tuple(_UP_AND_FRONT)

_QUARTER = math.pi / 2
VIEWS = {
    "front": (0.0, 0.0),
    "back": (math.pi, 0.0),
    "right": (_QUARTER, 0.0),
    "left": (-_QUARTER, 0.0),
    "top": (0.0, _QUARTER),
    "bottom": (0.0, -_QUARTER),
}
"""Azimuth and elevation of the axis views."""

_NEAR = 0.005  # of the distance to the target, so that no unit of length is special


@dataclass(frozen=True)
class Orbit:
    target: Point = (0.0, 0.0, 0.0)  # what lies at the middle of the picture
    distance: float = 3.0
    azimuth: float = 0.5  # radians about `up`, from the front towards the right
    elevation: float = 0.35  # radians above the horizon
    up: str = "-y"
    fov: float = math.radians(40)  # across the picture's shorter side
    pivot: Point | None = None  # what it turns about, if not `target`

    def __post_init__(self) -> None:
        if self.up not in UP_AXES:
            raise InputError(f"{self.up!r} is no up axis; choose from {', '.join(UP_AXES)}.")

    @classmethod
    def framing(cls, means: Any, scales: Any = None, up: str | None = None) -> "Orbit":
        """A first view of the bulk of a scene. Most captures have -y up, so that is the default."""
        return cls(up=up or cls.up).framed(means, scales)

    def framed(self, means: Any, scales: Any = None, *, bulk: bool = True) -> "Orbit":
        """Looks at `means` (N, 3) from the present direction: at their bulk, or else at every one."""
        centre, radius = bounding_sphere(means, scales, bulk=bulk)
        return replace(self, target=_point(centre), distance=radius / math.sin(self.fov / 2), pivot=None)

    def camera(self, width: int, height: int) -> Camera:
        rotation = self._rotation()
        viewmat = np.eye(4)
        viewmat[:3, :3] = rotation
        viewmat[:3, 3] = np.array([0, 0, self.distance]) - rotation @ self.target
        focal = self._focal(width, height)
        intrinsics = [[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]]
        return Camera(viewmat, intrinsics, width, height, near=_NEAR * self.distance)

    def orbited(self, right: float, down: float) -> "Orbit":
        """After a drag by these angles in radians. The scene follows the mouse, and the pivot stays put."""
        elevation = min(max(self.elevation + down, -_QUARTER), _QUARTER)
        return self._turned(replace(self, azimuth=(self.azimuth - right) % math.tau, elevation=elevation))

    def panned(self, right: float, down: float, width: int, height: int) -> "Orbit":
        """After a drag by these pixels. What lies at the target's depth follows the mouse."""
        shift = np.array([right, down, 0]) @ self._rotation() * self.distance / self._focal(width, height)
        return replace(self, target=_point(self.target - shift))

    def zoomed(self, factor: float, toward: Any = None) -> "Orbit":
        """`factor` times nearer to the point `toward` (default: the target), which stays on its pixel."""
        fixed = as_numpy(self.target if toward is None else toward)
        # Closer than this, float64 could not tell the camera from its target.
        closest = max(1e-10 * float(np.abs(self.target).max()), 1e-15)
        distance = min(max(self.distance / factor, closest), 1e15)
        target = fixed + (self.target - fixed) * (distance / self.distance)
        return replace(self, target=_point(target), distance=distance)

    def about(self, pivot: Any) -> "Orbit":
        """The same picture, but it now turns about `pivot` and pans at its depth."""
        forward = self._rotation()[2]
        farther = float((as_numpy(pivot) - self.target) @ forward)
        if not self.distance + farther > _NEAR * self.distance:
            return self
        target = _point(self.target + farther * forward)
        return replace(self, target=target, distance=self.distance + farther, pivot=_point(pivot))

    def viewed_from(self, view: str) -> "Orbit":
        """One of `VIEWS`."""
        azimuth, elevation = VIEWS[view]
        return self._turned(replace(self, azimuth=azimuth, elevation=elevation))

    def with_up(self, up: str) -> "Orbit":
        return self._turned(replace(self, up=up))

    def _turned(self, turned: "Orbit") -> "Orbit":
        """`turned`, moved so that the pivot keeps its place in the picture."""
        if self.pivot is None:
            return turned
        offset = self._rotation() @ np.subtract(self.target, self.pivot)
        return replace(turned, target=_point(self.pivot + offset @ turned._rotation()))

    def _rotation(self) -> Floats:
        """(3, 3): the camera's right, down and forward in the world."""
        up, front = np.array(_UP_AND_FRONT[self.up], float)
        side = np.cross(up, front)
        level = math.cos(self.azimuth) * front + math.sin(self.azimuth) * side
        right = math.cos(self.azimuth) * side - math.sin(self.azimuth) * front
        cos, sin = math.cos(self.elevation), math.sin(self.elevation)
        return np.array([right, sin * level - cos * up, -cos * level - sin * up])

    def _focal(self, width: int, height: int) -> float:
        return min(width, height) / 2 / math.tan(self.fov / 2)


def _point(values: Any) -> Point:
    x, y, z = as_numpy(values).tolist()
    return x, y, z
