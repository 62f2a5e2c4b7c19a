"""The `params.npz` of Dynamic3DGaussians (with a time axis) and of SplaTAM (without)."""

from pathlib import Path

import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.activation import activate
from gsjepa.io.archives import ZippedArray, open_zip
from gsjepa.io.faults import reading
from gsjepa.io.stamped import StampedFile
from gsjepa.scene import Gaussians, LazyFrames, Trajectory
from gsjepa.scene.arrays import as_tensor

_NEEDED = ("means3D", "unnorm_rotations", "log_scales", "logit_opacities", "rgb_colors")
# These describe cameras, whatever their length happens to be.
_CAMERA_KEYS = ("cam_", "intrinsics", "w2c", "gt_w2c", "keyframe_")


def read(path: Path) -> Trajectory:
    arrays = _arrays(path)
    if missing := [key for key in _NEEDED if key not in arrays]:
        raise InputError(
            f"has no numbers under {', '.join(missing)} (pickled objects are never loaded). "
            "Open a params.npz of Dynamic3DGaussians or SplaTAM."
        )
    shape = arrays["means3D"].shape
    if len(shape) not in (2, 3) or shape[-1] != 3 or shape[:-2] == (0,):
        raise InputError(f"has means3D of shape {shape}; it must be (frames, N, 3) or (N, 3).")
    frames, count = limits.FRAMES.check(shape[0] if len(shape) == 3 else 1), limits.GAUSSIANS.check(shape[-2])
    moving, still = {}, {}
    for key, array in arrays.items():
        # Opacities and single scales come with or without a last axis of 1.
        per_row = array.shape[:1] == (count,) and len(array.shape) <= 2
        if len(shape) == 3 and array.shape[:2] == (frames, count) and not per_row:
            moving[key] = array
        elif array.shape[:1] == (count,):
            still[key] = as_tensor(array.whole())
        elif key in _NEEDED:
            raise InputError(f"has {key} of shape {array.shape}, which does not go with means3D of {shape}.")
    ids = torch.arange(count)

    def load(frame: int) -> Gaussians:
        with reading(path):
            return _as_gaussians(still | {key: as_tensor(array[frame]) for key, array in moving.items()}, ids)

    return Trajectory(LazyFrames(frames, load))


def _arrays(path: Path) -> dict[str, ZippedArray]:
    file = StampedFile(path)
    with open_zip(path) as archive:
        arrays = {
            member.filename.removesuffix(".npy"): ZippedArray(file, archive, member)
            for member in archive.infolist()
            if member.filename.endswith(".npy") and not member.filename.startswith(_CAMERA_KEYS)
        }
    return {key: array for key, array in arrays.items() if array.is_numeric}


def _as_gaussians(values: dict[str, Tensor], ids: Tensor) -> Gaussians:
    means, quats, logs, logits, colors = (values.pop(key).float() for key in _NEEDED)
    scales, opacities, notes = activate(means, logs, logits)
    return Gaussians(means, quats, scales, opacities, colors, ids, extras=values, notes=notes)
