"""`.splat`: 32 bytes a Gaussian, with no header."""

from pathlib import Path

import numpy as np

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.scene import Gaussians

# As opaque bytes, each field of all rows is copied out in one quick pass.
_ROW = np.dtype([("mean", "V12"), ("scale", "V12"), ("rgb", "V3"), ("alpha", "V1"), ("quat", "V4")])


def read(path: Path) -> Gaussians:
    count, rest = divmod(path.stat().st_size, _ROW.itemsize)
    if rest:
        raise InputError(
            f"ends in the middle of a Gaussian, after {count:,} whole ones. "
            "It was cut short, or is not a .splat; export or download it again."
        )
    rows = np.fromfile(path, _ROW, limits.GAUSSIANS.check(count))

    def field(name: str, dtype: str) -> np.ndarray:
        return rows[name].copy().view(dtype).reshape(count, -1).astype(np.float32, copy=False)

    scales, quats = field("scale", "<f4"), field("quat", "u1") / 128 - 1
    if not _could_be_gaussians(scales[:1000], quats[:1000]):
        raise InputError("does not hold .splat rows. Check that its extension is right.")
    return Gaussians(
        field("mean", "<f4"), quats, scales, field("alpha", "u1") / 255, field("rgb", "u1") / 255
    )


def _could_be_gaussians(scales: np.ndarray, quats: np.ndarray) -> bool:
    """There is no magic number, but other bytes seldom read as unit quaternions or as sizes."""
    unit = abs(np.linalg.norm(quats, axis=1) - 1) < 0.02
    sized = ((scales > 1e-12) & (scales < 1e6)).all(1)
    return bool(max(unit.mean(), sized.mean()) >= 0.5)
