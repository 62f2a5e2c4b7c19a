"""Reading `.ply`: the 3DGS layout here, and its relatives through their own modules."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.io import compressed_ply, point_cloud, spacetime
from gsjepa.io.activation import activate, smoothed, up_to_degree_3
from gsjepa.io.faults import too_new
from gsjepa.io.ply_columns import COLUMNS, COMMENT, VERSION, WHOLE, needs_doubles, numbered
from gsjepa.io.ply_table import PlyFile
from gsjepa.io.runs import run_arguments
from gsjepa.scene import SH_C0, Gaussians, Trajectory


def read(path: Path) -> Gaussians | Trajectory:
    file = PlyFile(path)
    if "vertex" not in file.elements:
        raise InputError("has no vertex element, so it holds no Gaussians or points. Open a 3DGS export.")
    types = file.elements["vertex"].columns
    if "packed_position" in types:
        return compressed_ply.decode(file)
    ours = _own_comment(file)
    columns, extras = _gather(file, ours)
    if "scales" not in columns:
        return _narrowed(point_cloud.as_gaussians(columns, extras))
    if "trbf_center" in extras:
        return spacetime.animate(columns, extras, run_arguments(path))
    frame = _narrowed(_as_gaussians(columns, extras, file.notes, trusted=bool(ours)))
    # Nerfstudio's comment. Brush writes one too, but its "y" stands for either sign.
    up = ours.get("up") or ("+z" if "Vertical Axis: z" in file.comments else None)
    return Trajectory([frame], up=up) if up else frame


def _own_comment(file: PlyFile) -> dict[str, Any]:
    """What `ply_writer` says of the columns that it added."""
    ours: dict[str, Any] = next(
        (json.loads(line[len(COMMENT) :]) for line in file.comments if line.startswith(COMMENT + "{")), {}
    )
    if ours and ours["version"] > VERSION:
        raise too_new("gsjepa PLY", ours["version"], VERSION)
    return ours


def _gather(file: PlyFile, ours: dict[str, Any]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The known columns by meaning, before activation, and the others by name."""
    types = {name: np.dtype(kind.type) for name, kind in file.elements["vertex"].columns.items()}  # native
    spelling = {name.lower() if ours else _plain(name): name for name in reversed(types)}
    known = {
        key: [spelling[name] for name in names] for key, names in _known_columns(frozenset(spelling)).items()
    }
    real = np.dtype("f8" if types[known["means"][0]] == np.float64 else "f4")
    groups = {key: (names, types[names[0]] if key in WHOLE else real) for key, names in known.items()}
    # A tool that drops columns may keep the comment.
    packed = {
        key: extra for key, extra in ours.get("packed", {}).items() if set(extra["columns"]) <= set(types)
    }
    groups |= {key: (extra["columns"], types[extra["columns"][0]]) for key, extra in packed.items()}
    taken = {name for names, _ in groups.values() for name in names}
    groups |= {f"extras/{name}": ([name], kind) for name, kind in types.items() if name not in taken}

    columns, extras = {}, {}
    for key, array in file.gather(groups).items():
        values = torch.from_numpy(array).squeeze(1)
        if key in packed:
            values = values.reshape(len(values), *packed[key]["shape"]).to(
                getattr(torch, packed[key]["dtype"])
            )
        if key.startswith("extras/"):
            extras[key.removeprefix("extras/")] = values
        else:
            columns[key] = values
    normals = columns.pop("normals", None)
    if normals is not None and normals.numpy().any():  # 3DGS fills them with zeros
        extras |= dict(zip(known["normals"], normals.T.contiguous(), strict=True))
    return columns, extras


def _plain(name: str) -> str:
    """CloudCompare, and 3dgsconverter for it, put a prefix before the columns that it does not know."""
    return name.lower().removeprefix("scalar_").removeprefix("scal_")


@lru_cache(8)  # the frames of a sequence have the same columns
def _known_columns(present: frozenset[str]) -> dict[str, list[str]]:
    def is_whole(names: list[str]) -> bool:
        return all(name in present for name in names)

    known = {key: names for key, names in COLUMNS.items() if is_whole(names)}
    if "scale_2" not in present and is_whole(numbered("scale", 2)):
        known["scales"] = numbered("scale", 2)
    wanted = ["means"]
    if any(name in present for name in ("scale_0", "rot_0")):
        wanted += ["scales", "quats", *(["dc"] if any(name in present for name in COLUMNS["dc"]) else [])]
    if "scale_0" in present and "scale_1" not in present and "scale_2" not in present:
        known["scales"] = ["scale_0"] * 3
    if missing := [
        name for key in wanted if key not in known for name in COLUMNS[key] if name not in present
    ]:
        raise InputError(f"lacks the columns {', '.join(missing)}. Export it again in the 3DGS layout.")
    if "dc" in known:
        known.pop("rgb", None)
    if rest := sum(bool(re.fullmatch(r"f_rest_\d+", name)) for name in present):
        if rest not in (9, 24, 45, 72) or not is_whole(numbered("f_rest", rest)):
            raise InputError(f"has {rest} f_rest columns, where harmonics need 9, 24 or 45. Export it again.")
        channel = rest // 3
        known["sh"] = [f"f_rest_{c * channel + k}" for k in range(channel) for c in range(3)]
    return known


def _as_gaussians(
    columns: dict[str, Tensor], extras: dict[str, Tensor], notes: list[str], trusted: bool
) -> Gaussians:
    means, sh = columns["means"], columns.get("sh")
    scales, opacities, more = activate(means, columns["scales"], columns.get("opacity"), trusted)
    notes = notes + more
    if opacities is None:
        notes.append("There is no opacity column, so the Gaussians are opaque.")
    elif "filter_3D" in extras and not trusted:
        scales, opacities = smoothed(scales, opacities, extras.pop("filter_3D"))
        notes.append("Scales and opacities include the file's 3D filter, as Mip-Splatting draws them.")
    if "dc" not in columns and "rgb" not in columns:
        notes.append("There are no colour columns (f_dc or red, green and blue), so the Gaussians are grey.")
    if "full_opacity" in columns:
        opacities = columns["full_opacity"]
    if sh is not None:
        sh, more = up_to_degree_3(sh.unflatten(1, (-1, 3)))
        notes += more
    return Gaussians(
        means,
        columns["quats"],
        scales,
        opacities,
        columns["dc"].mul_(SH_C0).add_(0.5) if "dc" in columns else point_cloud.colors(columns),
        columns.get("ids"),
        columns.get("groups"),
        sh,
        columns.get("features"),
        columns.get("existence"),
        extras,
        notes,
    )


def _narrowed(frame: Gaussians) -> Gaussians:
    if frame.means.dtype == torch.float64 and not needs_doubles(frame):
        return frame.replace(means=frame.means.float())
    return frame
