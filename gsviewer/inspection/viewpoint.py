"""Where the scene is seen from: the orbit, or exactly one of the cameras that it was trained on."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gsviewer.rendering import Camera, Orbit

if TYPE_CHECKING:
    from gsjepa.io import View as DatasetCamera


@dataclass(frozen=True)
class Viewpoint:
    orbit: Orbit
    dataset_camera: "DatasetCamera | None" = None  # an orbit has no roll and no off-centre lens

    def camera(self, width: int, height: int) -> Camera:
        """A dataset's picture is centred, and as large as fits."""
        steered, exact = self.orbit.camera(width, height), self.dataset_camera
        if exact is None:
            return steered
        scale = min(width / exact.width, height / exact.height)
        intrinsics = np.diag([scale, scale, 1]) @ exact.K
        intrinsics[:2, 2] += (width - scale * exact.width) / 2, (height - scale * exact.height) / 2
        return Camera(exact.viewmat, intrinsics, width, height, steered.near)


def orbit_like(camera: "DatasetCamera", home: Orbit) -> Orbit:
    """The level orbit from that place and in that direction, about a point as deep as `home`'s target."""
    forward = camera.viewmat[2, :3]
    position = -camera.viewmat[:3, 3] @ camera.viewmat[:3, :3]
    distance = max(float((home.target - position) @ forward), home.distance / 20)
    right, down, ahead = replace(home, azimuth=0, elevation=0).camera(1, 1).viewmat[:3, :3] @ forward
    x, y, z = (position + distance * forward).tolist()
    fov = 2 * math.atan(min(camera.width / camera.K[0, 0], camera.height / camera.K[1, 1]) / 2)
    azimuth, elevation = math.atan2(-right, ahead), math.atan2(down, math.hypot(right, ahead))
    return Orbit((x, y, z), distance, azimuth, elevation, home.up, fov)
