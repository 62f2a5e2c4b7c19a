"""`gsjepa.save`."""

import os
from collections.abc import Iterable
from pathlib import Path

from gsjepa.atomic import atomic_write
from gsjepa.errors import InputError
from gsjepa.io import gstraj, limits, ply_writer, timeline
from gsjepa.progress import Progress, silent
from gsjepa.scene import Gaussians, LazyFrames, Trajectory


def save(
    scene: Trajectory | Gaussians | Iterable[Gaussians],
    path: str | os.PathLike[str],
    *,
    progress: Progress = silent,
) -> None:
    """Writes a `.gstraj`, one frame as a `.ply`, or PLY frames into a new folder (a path with no extension).

    Frames are taken one at a time. If the write fails, whatever was at `path` stays whole.
    """
    if isinstance(scene, str | os.PathLike) or not isinstance(scene, Iterable | Gaussians):
        raise InputError(
            f"A {type(scene).__name__} cannot be saved; call save(scene, path) with a Trajectory."
        )
    target = Path(path).expanduser()
    whole = scene if isinstance(scene, Trajectory) else Trajectory(scene)
    if not 0 < len(whole) <= limits.FRAMES.most:
        raise InputError(f"{whole.name} has {len(whole):,} frames; save from 1 to {limits.FRAMES.most:,}.")

    def fetch(index: int) -> Gaussians:
        progress("Saving", index, len(whole))
        return whole[index]

    is_folder = target.is_dir() or not target.suffix or os.fspath(path).endswith(("/", os.sep))
    write = _write_frames if is_folder else _WRITERS.get(target.suffix.lower())
    if write is None or target.name.lower().endswith(".compressed.ply"):
        raise InputError(
            f"{path} is of a kind that cannot be written. Name a .gstraj, a .ply or a new folder."
        )
    if write is _write_frame and len(whole) > 1:
        raise InputError(
            f"{path} can hold one frame, and {whole.name} has {len(whole):,}. "
            "Name a .gstraj, or a folder for PLY frames."
        )
    # Old frames would mix with the new, and a folder cannot be replaced in one step.
    if is_folder and target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{path} exists, and is not an empty folder. Name a new folder for the frames.")
    with atomic_write(target) as temporary:
        write(whole.with_frames(LazyFrames(len(whole), fetch)), temporary)
        progress("Saving", len(whole), len(whole))


def _write_frame(scene: Trajectory, path: Path) -> None:
    ply_writer.write(scene[0], path, scene.up)


def _write_frames(scene: Trajectory, folder: Path) -> None:
    folder.mkdir()
    paths = [folder / f"frame_{index:05}.ply" for index in range(len(scene))]
    for frame, path in zip(scene, paths, strict=True):
        ply_writer.write(frame, path, scene.up)
    timeline.write(scene, paths)


_WRITERS = {".gstraj": gstraj.write, ".ply": _write_frame}
