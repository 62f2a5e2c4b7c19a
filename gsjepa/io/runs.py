"""What trainers leave around a scene's file, and what that says of it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from os.path import exists
from pathlib import Path

from gsjepa.errors import InputError
from gsjepa.io.naming import numbers
from gsjepa.io.ply_header import read_header

# Where trainers put their snapshots: 4DGaussians' export, 3DGS and its descendants, gsplat.
RUN_FOLDERS = ("gaussian_pertimestamp", "point_cloud", "ckpts", "ply")
_SNAPSHOT = re.compile(r"\w*iteration_\d+")
_LEAST_ITERATIONS = 100  # between two snapshots; frame numbers lie closer
_RANK = re.compile(r"(?<=_rank)\d+(?=\.pth?$)")
_ARGUMENT_BYTES = 2**16


def run_folders(frame: Path) -> Iterator[Path]:
    """The frame's folder, and upwards for as long as that is part of a training run."""
    for folder in frame.absolute().parents:
        yield folder
        if folder.name not in RUN_FOLDERS and not _SNAPSHOT.fullmatch(folder.name):
            return


def run_arguments(frame: Path) -> dict[str, str]:
    """The numbers and words in the run's `cfg_args`. It is Python, and is never evaluated."""
    for folder in run_folders(frame):
        with suppress(OSError):
            if (path := folder / "cfg_args").is_file() and path.stat().st_size < _ARGUMENT_BYTES:
                return dict(re.findall(r"(\w+)='?(\w+)'?[,)]", path.read_text("latin-1")))
    return {}


def are_snapshots(earlier: Path, later: Path) -> bool:
    """Whether two neighbours in a series are moments of training, and not of the scene's own time."""
    steps = (b - a for a, b in zip(numbers(earlier), numbers(later), strict=False))
    return bool(_SNAPSHOT.fullmatch(later.name)) or max(steps, default=0) >= _LEAST_ITERATIONS


def is_animated_snapshot(folder: Path) -> bool:
    """Whether it holds Spacetime Gaussians, each of whose snapshots is the whole clip."""
    with suppress(InputError, OSError, KeyError):
        if _SNAPSHOT.fullmatch(folder.name) and (path := folder / "point_cloud.ply").is_file():
            return "trbf_center" in read_header(path).elements["vertex"].columns
    return False


def deformation_notes(frame: Path) -> tuple[str, ...]:
    """4DGaussians and Deformable 3D Gaussians keep all motion in a network, apart from their snapshots."""
    folders = list(run_folders(frame / "point_cloud.ply" if _SNAPSHOT.fullmatch(frame.name) else frame))
    if not _SNAPSHOT.fullmatch(folders[0].name):
        return ()
    if not (exists(folders[0] / "deformation.pth") or exists(folders[-1] / "deform")):  # noqa: PTH110 - never raises
        return ()
    return (
        "This run's motion is in its deformation network, and its snapshots hold only the undeformed scene. "
        "To see it move, export a PLY for each frame, as 4DGaussians' export_perframe_3DGS.py does.",
    )


def rank_files(path: Path) -> list[Path]:
    """The files that share a gsplat checkpoint's Gaussians, one for each GPU of its run."""
    if not _RANK.search(path.name):
        return [path]
    same = (other for other in path.parent.iterdir() if _RANK.sub("", other.name) == _RANK.sub("", path.name))
    return sorted(same, key=lambda other: (len(other.name), other.name))


def without_later_ranks(paths: Iterable[Path]) -> list[Path]:
    """Reading the first rank's file takes the others in, so they are not frames."""
    listed = list(paths)
    firsts = {path: path.with_name(_RANK.sub("0", path.name)) for path in listed if "_rank" in path.name}
    later = {path for path, first in firsts.items() if first != path and first in firsts}
    return [path for path in listed if path not in later] if later else listed
