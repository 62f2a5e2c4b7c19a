"""PlayCanvas' SOG, versions 1 and 2: lossless pictures and a `meta.json`, zipped or in a folder."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.archives import open_zip
from gsjepa.io.faults import too_new
from gsjepa.io.formats import SOG_INDEX
from gsjepa.io.quantised import insert_largest
from gsjepa.scene import SH_C0, Gaussians

_NEWEST = 2
_PALETTE_COLUMNS = 64
_PARTS = ("means", "quats", "scales", "sh0", "shN")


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
    if (version := meta.get("version", 1)) > _NEWEST:
        raise too_new("SOG", version, _NEWEST)
    count = limits.GAUSSIANS.check(meta["count"] if version > 1 else meta["means"]["shape"][0])
    names = [name for part in _PARTS if part in meta for name in meta[part]["files"]]
    with ThreadPoolExecutor() as pool:
        pictures = dict(zip(names, pool.map(_pixels, map(fetch, names)), strict=True))

    def rows(part: str, file: int = 0) -> np.ndarray:
        name = meta[part]["files"][file]
        if len(pixels := pictures[name].reshape(-1, 4)) < count:
            raise ValueError(f"{name} has {len(pixels):,} pixels for {count:,} Gaussians")
        return pixels[:count]

    def words(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return high.astype(np.uint16) << 8 | low

    logs = _values(meta["means"], words(rows("means"), rows("means", 1))[:, :3])
    quats, base = rows("quats"), rows("sh0")
    if version > 1:
        dc, opacities = _values(meta["sh0"], base[:, :3]), base[:, 3].astype(np.float32) / 255
    else:
        both = _values(meta["sh0"], base)
        dc, opacities = both[:, :3], 1 / (1 + np.exp(-both[:, 3]))
    sh = None
    if "shN" in meta:
        centroids, labels = pictures[meta["shN"]["files"][0]], rows("shN", 1)
        palette = _values(meta["shN"], centroids[..., :3]).reshape(
            -1, centroids.shape[1] // _PALETTE_COLUMNS, 3
        )
        sh = torch.from_numpy(palette.take(words(labels[:, 0], labels[:, 1]), axis=0))
    return Gaussians(
        np.sign(logs) * np.expm1(abs(logs)),
        insert_largest((quats[:, :3].astype(np.float32) / 255 - 0.5) * 2**0.5, quats[:, 3] & 3),
        np.exp(_values(meta["scales"], rows("scales")[:, :3])),
        opacities,
        0.5 + SH_C0 * dc,
        sh=sh,
    )


def _pixels(data: bytes) -> np.ndarray:
    with Image.open(BytesIO(data), formats=["WEBP", "PNG"]) as picture:
        return np.asarray(picture if picture.mode == "RGBA" else picture.convert("RGBA"))


def _values(part: dict[str, Any], codes: np.ndarray) -> np.ndarray:
    """Codes looked up in the part's codebook, or spread over its range."""
    if "codebook" in part:
        return np.array(part["codebook"], np.float32)[codes]
    low, high = np.array(part["mins"], np.float32), np.array(part["maxs"], np.float32)
    return low + codes * ((high - low) / np.float32(np.iinfo(codes.dtype).max))
