"""`.splat`: 32 bytes a Gaussian, with no header."""

from pathlib import Path

import numpy as np

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.scene import Gaussians

_ROW = np.dtype([("mean", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("quat", "u1", 4)])


def read(path: Path) -> Gaussians:
    count, rest = divmod(path.stat().st_size, _ROW.itemsize)
    if rest:
        raise InputError(
            f"ends in the middle of a Gaussian, after {count:,} whole ones. "
            "It was cut short, or is not a .splat; export or download it again."
        )
    rows = np.fromfile(path, _ROW, limits.GAUSSIANS.check(count))
    quats = (rows["quat"].astype(np.float32) - 128) / 128
    if not _could_be_gaussians(rows["scale"][:1000], quats[:1000]):
        raise InputError("does not hold .splat rows. Check that its extension is right.")
    rgba = rows["rgba"].astype(np.float32) / 255
    return Gaussians(rows["mean"], quats, rows["scale"], rgba[:, 3], rgba[:, :3])


def _could_be_gaussians(scales: np.ndarray, quats: np.ndarray) -> bool:
    """There is no magic number, but other bytes seldom read as unit quaternions or as sizes."""
    unit = abs(np.linalg.norm(quats, axis=1) - 1) < 0.02
    sized = ((scales > 1e-12) & (scales < 1e6)).all(1)
    return bool(max(unit.mean(), sized.mean()) >= 0.5)
