"""What a scene is: Gaussians at one moment, and a trajectory of them."""

from gsjepa.scene.gaussians import SH_C0, Gaussians
from gsjepa.scene.trajectory import LazyFrames, Trajectory, as_trajectory

__all__ = ["SH_C0", "Gaussians", "LazyFrames", "Trajectory", "as_trajectory"]
