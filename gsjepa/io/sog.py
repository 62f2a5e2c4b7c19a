"""PlayCanvas' SOG, versions 1 and 2: lossless pictures and a `meta.json`, zipped or in a folder."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.archives import open_zip
from gsjepa.io.faults import too_new
from gsjepa.io.formats import SOG_INDEX
from gsjepa.io.quantised import as_rows, byte_planes, insert_largest
from gsjepa.scene import SH_C0, Gaussians

_NEWEST = 2
_PALETTE_COLUMNS = 64


def read(path: Path) -> Gaussians:
    if path.name.lower() == SOG_INDEX:
        return _decode(path.read_bytes(), lambda name: _picture_beside(path, name))
    with open_zip(path) as archive:
        # By last name, since zipping a folder puts the folder's name first.
        members = {Path(name).name: name for name in archive.namelist()}
        return _decode(archive.read(members[SOG_INDEX]), lambda name: archive.read(members[Path(name).name]))


def _picture_beside(index: Path, name: str) -> bytes:
    path = index.with_name(Path(name).name)  # never outside the folder
    if not path.is_file():
        raise InputError(f"needs {path.name}, which is not beside it. Copy the whole folder.")
    return path.read_bytes()


def _decode(index: bytes, fetch: Callable[[str], bytes]) -> Gaussians:
    meta = json.loads(index)
    if "means" not in meta:
        raise InputError("does not describe a SOG scene. Open the scene's own file or folder.")
    if "files" not in meta["means"]:
        raise InputError("describes gsplat's PNG compression, which is not SOG. Open the run's .pt or .ply.")
    if (version := meta.get("version", 1)) > _NEWEST:
        raise too_new("SOG", version, _NEWEST)
    count = limits.GAUSSIANS.check(meta["count"] if version > 1 else meta["means"]["shape"][0])

    def load(part: str) -> dict[str, np.ndarray]:
        return _PARTS[part](meta[part], count, *(_pixels(fetch(name)) for name in meta[part]["files"]))

    with ThreadPoolExecutor() as pool:
        parts = pool.map(
            np.errstate(all="ignore")(load), [part for part in _PARTS if part in meta or part != "shN"]
        )
        fields: dict[str, Any] = {name: values for part in parts for name, values in part.items()}
    return Gaussians(**fields)


def _means(part: dict[str, Any], count: int, low: np.ndarray, high: np.ndarray) -> dict[str, np.ndarray]:
    logs = _values(part, (_rows(high, count).astype(np.uint16) << 8 | _rows(low, count))[:, :3])
    return {"means": np.copysign(np.expm1(abs(logs)), logs)}


def _quats(part: dict[str, Any], count: int, picture: np.ndarray) -> dict[str, np.ndarray]:
    codes = _rows(picture, count)
    return {
        "quats": as_rows(insert_largest((byte_planes(codes[:, :3]) / 255 - 0.5) * 2**0.5, codes[:, 3] & 3))
    }


def _scales(part: dict[str, Any], count: int, picture: np.ndarray) -> dict[str, np.ndarray]:
    return {"scales": np.exp(_values(part, _rows(picture, count)[:, :3]))}


def _colors(part: dict[str, Any], count: int, picture: np.ndarray) -> dict[str, np.ndarray]:
    codes = _rows(picture, count)
    if "codebook" in part:
        dc, opacities = _values(part, codes[:, :3]), codes[:, 3].astype(np.float32) / 255
    else:  # version 1 keeps a logit, in a fourth range
        both = _values(part, codes)
        dc, opacities = both[:, :3], 1 / (1 + np.exp(-both[:, 3]))
    return {"colors": 0.5 + SH_C0 * dc, "opacities": opacities}


def _harmonics(
    part: dict[str, Any], count: int, centroids: np.ndarray, labels: np.ndarray
) -> dict[str, np.ndarray]:
    palette = _values(part, centroids.reshape(-1, 4)[:, :3]).reshape(
        -1, centroids.shape[1] // _PALETTE_COLUMNS, 3
    )
    return {"sh": palette.take(_rows(labels, count).view("<u2")[:, 0], axis=0)}


_PARTS: dict[str, Callable[..., dict[str, np.ndarray]]] = {
    "shN": _harmonics,
    "means": _means,
    "quats": _quats,
    "scales": _scales,
    "sh0": _colors,
}


def _pixels(data: bytes) -> np.ndarray:
    with Image.open(BytesIO(data), formats=["WEBP", "PNG"]) as picture:
        return np.asarray(picture if picture.mode == "RGBA" else picture.convert("RGBA"))


def _rows(picture: np.ndarray, count: int) -> np.ndarray:
    if len(pixels := picture.reshape(-1, 4)) < count:
        raise ValueError(f"a picture has {len(pixels):,} pixels for {count:,} Gaussians")
    return pixels[:count]


def _codebook(entries: list[float | None]) -> np.ndarray:
    """Some start with null, which PlayCanvas reads as one mean step below the next entry."""
    table = np.array(entries, np.float32)
    if entries[0] is None:
        table[0] = table[1] - (table[-1] - table[1]) / (len(table) - 1)
    return table


def _values(part: dict[str, Any], codes: np.ndarray) -> np.ndarray:
    """Codes (N, channels) looked up in the part's codebook, or spread over its ranges."""
    if "codebook" in part:
        tables = [_codebook(part["codebook"])] * codes.shape[1]
    else:
        low, high = (np.broadcast_to(part[end], codes.shape[1]) for end in ("mins", "maxs"))
        tables = list(np.linspace(low, high, np.iinfo(codes.dtype).max + 1, dtype=np.float32, axis=1))
    return as_rows([table.take(channel) for table, channel in zip(tables, codes.T, strict=True)])
