"""The columns of a 3DGS PLY, as its reader and its writer both know them."""

import torch

from gsjepa.scene import Gaussians

COMMENT = "gsjepa "
"""Starts the header comment, in JSON, that describes the columns which other programs do not know."""
VERSION = 1


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}_{number}" for number in range(count)]


COLUMNS = {
    "means": ["x", "y", "z"],
    "normals": ["nx", "ny", "nz"],
    "dc": numbered("f_dc", 3),
    "opacity": ["opacity"],
    "scales": numbered("scale", 3),
    "quats": numbered("rot", 4),
    "rgb": ["red", "green", "blue"],
    "ids": ["gaussian_id"],
    "groups": ["motion_group"],
}
WHOLE = ("rgb", "ids", "groups")
"""Kept in the file's own type."""


def needs_doubles(frame: Gaussians) -> bool:
    """Whether float32 would visibly move the Gaussians, as it does in a georeferenced scene."""
    if frame.means.dtype != torch.float64 or not frame.valid.any():
        return False
    means, scales = frame.means[frame.valid], frame.scales[frame.valid]
    return bool((means - means.float()).abs().amax(1).median() > 1e-3 * scales.amax(1).median())
