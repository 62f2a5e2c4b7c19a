"""Which module reads which file."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from gsjepa.errors import InputError
from gsjepa.io.faults import reading

if TYPE_CHECKING:
    from gsjepa.scene import Gaussians, Trajectory

_READERS = {
    ".ply": "ply",
    ".gstraj": "gstraj",
    ".splat": "splat",
    ".ksplat": "ksplat",
    ".spz": "spz",
    ".sog": "sog",
    ".npz": "params",
    ".pt": "gsplat_checkpoint",
    ".pth": "gsplat_checkpoint",
}
SUFFIXES = tuple(_READERS)
"""The extensions that open, in any letter case."""

SOG_INDEX = "meta.json"
STREAMED_SOG_INDEX = "lod-meta.json"


def read_file(path: Path) -> "Gaussians | Trajectory":
    """What one file holds."""
    with reading(path):
        _refuse_placeholders(path)
        if path.name == STREAMED_SOG_INDEX:
            raise InputError(
                "describes a streamed SOG, whose folders are parts of one scene at several levels of detail. "
                "Open one of them, or the scene that it was made from."
            )
        reader = "sog" if path.name.lower() == SOG_INDEX else _READERS.get(path.suffix.lower())
        if reader is None:
            raise InputError(f"is not a scene. Open a folder of frames, or one of {', '.join(SUFFIXES)}.")
        return import_module(f"gsjepa.io.{reader}").read(path)


def _refuse_placeholders(path: Path) -> None:
    """What a failed download or export leaves under a scene's name."""
    if path.exists() and not path.is_file():
        raise InputError("is not a regular file. Save the scene to a file, and open that.")
    with path.open("rb") as file:
        start = file.read(64)
    if not start:
        raise InputError("is empty (0 bytes). Export or download it again.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError("is a Git LFS pointer, not the file itself. Run `git lfs pull` to fetch it.")
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError("is a web page, not a scene. Download the raw file instead.")
