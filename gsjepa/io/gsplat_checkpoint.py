"""The `.pt` checkpoints of gsplat's trainer, and dictionaries of tensors under the same names."""

import pickle
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.activation import activate, up_to_degree_3
from gsjepa.io.archives import open_zip
from gsjepa.io.faults import reading
from gsjepa.io.runs import rank_files
from gsjepa.scene import SH_C0, Gaussians

_NEEDED = ("means", "quats", "scales", "opacities")
_NEGATIVE_SHARE = 0.1  # of colours, above which they are logits


def read(path: Path) -> Gaussians:
    splats, notes = _joined(path)
    means, quats, logs, logits = (splats.pop(key).float() for key in _NEEDED)
    scales, opacities, activation_notes = activate(means, logs, logits, trusted=False)
    colors, sh, color_notes = _colors(splats)
    rows = {key: values for key, values in splats.items() if values.shape[:1] == means.shape[:1]}
    ids, groups = rows.pop("ids", None), rows.pop("groups", None)
    notes += activation_notes + color_notes
    return Gaussians(means, quats, scales, opacities, colors, ids, groups, sh, extras=rows, notes=notes)


def _colors(splats: dict[str, Tensor]) -> tuple[Tensor | None, Tensor | None, list[str]]:
    """Takes the colours and the higher harmonics out of `splats`."""
    constant, sh = splats.pop("sh0", None), splats.pop("shN" if "shN" in splats else "sh", None)
    colors, notes = splats.pop("colors", None) if constant is None else None, []
    if colors is not None and colors.ndim == 3:  # as `rasterization` takes harmonics
        colors, sh = None, colors
    if sh is not None and sh.shape[1] in (1, 4, 9, 16, 25):
        constant, sh = sh[:, 0], sh[:, 1:].contiguous()
    if colors is not None and "features" in splats:
        colors = colors.float().sigmoid()
        notes.append("This model's colours need its appearance network; only the base colours are shown.")
    elif colors is not None and (colors < 0).float().mean() > _NEGATIVE_SHARE:
        colors = colors.float().sigmoid()
    elif colors is None and constant is not None:
        colors = 0.5 + SH_C0 * constant.float().flatten(1)
    if sh is not None:
        sh, more = up_to_degree_3(sh)
        notes += more
    return colors, sh, notes


def _joined(path: Path) -> tuple[dict[str, Tensor], list[str]]:
    """The tensors of every rank of the run, and a note if there were several."""
    files = rank_files(path)
    own = _splats(path)
    if len(files) == 1:
        return own, []
    ranks = [own if file.name == path.name else _other_rank(file) for file in files]
    limits.GAUSSIANS.check(sum(len(rank["means"]) for rank in ranks))
    joined = {key: torch.cat([rank[key] for rank in ranks]) for key, values in own.items() if values.ndim}
    return joined, [f"This run used several GPUs; the files of its {len(files)} ranks are joined."]


def _other_rank(path: Path) -> dict[str, Tensor]:
    try:
        with reading(Path(path.name)):
            return _splats(path)
    except InputError as fault:
        raise InputError(f"shares its Gaussians with other ranks, and {fault}") from None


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
    if (shape := tuple(tensors["means"].shape))[1:] != (3,):
        raise InputError(f"has means of shape {shape}, not (N, 3). Save one file a frame, or a .gstraj.")
    limits.GAUSSIANS.check(shape[0])
    limits.UNPACKED.check(sum(values.nbytes for values in tensors.values()))
    return {key: values.contiguous() for key, values in tensors.items()}
