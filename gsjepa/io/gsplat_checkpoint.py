"""The `.pt` checkpoints of gsplat's trainer: parameters before activation."""

import pickle
import re
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.activation import activate, up_to_degree_3
from gsjepa.io.archives import open_zip
from gsjepa.scene import SH_C0, Gaussians

_NEEDED = ("means", "quats", "scales", "opacities")


def read(path: Path) -> Gaussians:
    splats = _splats(path)
    means, quats, logs, logits = (splats.pop(key).float() for key in _NEEDED)
    scales, opacities, notes = activate(means, logs, logits)
    colors = sh = None
    if "sh0" in splats:
        colors = 0.5 + SH_C0 * splats.pop("sh0").float().flatten(1)
    elif "colors" in splats:
        colors = splats.pop("colors").float().sigmoid()
        notes.append("This model's colours need its appearance network; only the base colours are shown.")
    if "shN" in splats:
        sh, more = up_to_degree_3(splats.pop("shN"))
        notes += more
    if re.search(r"_rank\d+$", path.stem) and path.with_stem(re.sub(r"\d+$", "1", path.stem)).exists():
        notes.append("This run used several GPUs, and each rank's file holds only a share of the Gaussians.")
    extras = {key: values for key, values in splats.items() if values.shape[:1] == means.shape[:1]}
    return Gaussians(means, quats, scales, opacities, colors, sh=sh, extras=extras, notes=notes)


def _splats(path: Path) -> dict[str, Tensor]:
    open_zip(path).close()  # checks its size once unpacked
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(
            "holds pickled objects, which could run code and are never loaded. "
            "Export the scene as PLY, or save only its tensors."
        ) from None
    splats = checkpoint.get("splats", checkpoint) if isinstance(checkpoint, Mapping) else None
    if not isinstance(splats, Mapping) or not all(isinstance(splats.get(key), Tensor) for key in _NEEDED):
        raise InputError(
            f"is not a gsplat checkpoint: it has no splats with {', '.join(_NEEDED)}. Export it as PLY."
        )
    tensors = {str(key): value.detach() for key, value in splats.items() if isinstance(value, Tensor)}
    limits.GAUSSIANS.check(len(tensors["means"]))
    limits.UNPACKED.check(sum(values.nbytes for values in tensors.values()))
    return {key: values.contiguous() for key, values in tensors.items()}
