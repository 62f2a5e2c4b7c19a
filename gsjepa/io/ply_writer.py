"""Writing a 3DGS PLY that other viewers open, with all else that a frame holds in columns after theirs."""

import json
import re
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gsjepa.io.ply_columns import COLUMNS, COMMENT, VERSION, needs_doubles, numbered
from gsjepa.io.ply_header import TYPE_NAMES
from gsjepa.scene import SH_C0, Gaussians

# Other viewers choke on infinities. In float32 these still give an opacity of 1, and as good as 0.
_LOWEST, _HIGHEST_LOGIT = -80.0, 20.0
_BLOCK_ROWS = 4096
_RESERVED = re.compile(r"[xyz]|n[xyz]|opacity|(f_dc|f_rest|scale|rot)_\d+|trbf_center|packed_position", re.I)

Block = tuple[list[str], np.ndarray]  # columns' names, and their values (N, columns)


def write(frame: Gaussians, path: Path, up: str | None) -> None:
    frame = frame.to("cpu")
    blocks, packed = _standard_blocks(frame), {}
    for key, values in _other_columns(frame).items():
        if values.shape[1:].numel():
            taken = {name.lower() for names, _ in blocks for name in names}
            names = COLUMNS.get(key) or _free_names(key.removeprefix("extras/"), values.shape[1:], taken)
            blocks.append((names, _storable(values.reshape(len(frame), len(names)))))
            dtype = str(values.dtype).removeprefix("torch.")
            packed[key] = {"columns": names, "shape": values.shape[1:], "dtype": dtype}
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment {COMMENT}{json.dumps({'version': VERSION, 'up': up, 'packed': packed})}",
        f"element vertex {len(frame)}",
        *(f"property {TYPE_NAMES[array.dtype.name]} {name}" for names, array in blocks for name in names),
        "end_header\n",
    ]
    with path.open("wb") as file:
        file.write("\n".join(header).encode())
        for first in range(0, len(frame), _BLOCK_ROWS):
            parts = [np.ascontiguousarray(array[first : first + _BLOCK_ROWS]) for _, array in blocks]
            file.write(np.hstack([part.view(np.uint8) for part in parts]).data)


def _standard_blocks(frame: Gaussians) -> list[Block]:
    opacities = frame.opacities.clamp(0, 1).where(frame.opacities.isfinite(), torch.nan)
    if frame.existence is not None:  # other viewers must not draw what does not exist
        opacities = opacities * (frame.existence >= 0.5)
    rest = torch.empty(len(frame), 0) if frame.sh is None else frame.sh.mT.flatten(1)
    columns = [
        (COLUMNS["normals"], torch.zeros(len(frame), 3)),
        (COLUMNS["dc"], (frame.colors - 0.5) / SH_C0),
        (numbered("f_rest", rest.shape[1]), rest),
        (COLUMNS["opacity"], opacities.logit().clamp(_LOWEST, _HIGHEST_LOGIT)[:, None]),
        (COLUMNS["scales"], frame.scales.abs().log().clamp(min=_LOWEST)),
        (COLUMNS["quats"], frame.quats),
    ]
    means = frame.means if needs_doubles(frame) else frame.means.float()
    others = [(names, values.detach().float().numpy()) for names, values in columns if names]
    return [(COLUMNS["means"], means.detach().numpy()), *others]


def _other_columns(frame: Gaussians) -> dict[str, Tensor]:
    columns = {
        "ids": frame.ids,
        "groups": frame.groups,
        "features": frame.features,
        "existence": frame.existence,
        "full_opacity": None if frame.existence is None else frame.opacities,
        **{f"extras/{name}": values for name, values in frame.extras.items()},
    }
    return {key: values.detach() for key, values in columns.items() if values is not None}


def _free_names(wanted: str, shape: torch.Size, taken: set[str]) -> list[str]:
    """Names that a PLY header can hold, and that no reader takes for something else."""
    stem = re.sub(r"[^!-~]", "_", wanted) or "extra"
    ours = {*COLUMNS["ids"], *COLUMNS["groups"]}
    while True:
        names = numbered(stem, shape.numel()) if shape else [stem]
        if not any(
            name.lower() in taken or name.lower() in ours or _RESERVED.fullmatch(name) for name in names
        ):
            return names
        stem = f"extra_{stem}"


def _storable(values: Tensor) -> np.ndarray:
    """In the narrowest of PLY's classic types that loses nothing."""
    if values.dtype == torch.bool:
        return values.numpy().astype(np.uint8)
    if values.is_floating_point():
        return (values if values.dtype == torch.float64 else values.float()).numpy()
    array = values.numpy()
    if array.itemsize < 8:
        return array
    largest = max(int(array.max(initial=0)), -int(array.min(initial=0)))
    return array.astype(np.int32 if largest < 2**31 else np.float64 if largest <= 2**53 else array.dtype)
