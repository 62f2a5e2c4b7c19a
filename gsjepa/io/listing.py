"""Which files are the frames of a path, a folder, a glob or a list."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.faults import reading
from gsjepa.io.folders import Listing, choose_frames, holds_scene, list_folder
from gsjepa.io.formats import SOG_INDEX, SUFFIXES
from gsjepa.io.naming import natural_order, order_notes, series
from gsjepa.io.patterns import matches
from gsjepa.io.runs import are_snapshots, without_later_ranks

PathLike = str | os.PathLike[str]
Source = PathLike | Iterable[PathLike]


def list_frames(source: Source) -> Listing:
    if isinstance(source, str | os.PathLike):
        return _list_path(source)
    paths = list(source) if isinstance(source, Iterable) else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(f"A {type(source).__name__} cannot be opened; give a path, or a list of paths.")
    if len(paths) == 1:
        return _list_path(paths[0])
    return _list_several([Path(path).expanduser() for path in paths], isinstance(source, Sequence))


def frame_file(path: Path) -> Path:
    """The file to read for one frame. Of a training run, that is its last snapshot."""
    while os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where access is denied
        *earlier, last = list_folder(path).frames
        if earlier and not are_snapshots(earlier[-1], last):
            raise InputError(
                f"{path} is a sequence of {len(earlier) + 1:,} frames, not one frame. Open it by itself."
            )
        path = last
    return path


def refuse_overwriting(source: Source, output: PathLike) -> None:
    """Raises if `output` is, under any name, one of the files that `open(source)` reads."""

    def is_output(frame: Path) -> bool:
        with suppress(InputError, OSError):  # one of the two does not exist
            return frame_file(frame).samefile(Path(output).expanduser())
        return False

    if any(map(is_output, list_frames(source).frames)):
        raise InputError(f"{output} is an input, and is never overwritten. Choose another name.")


def _list_path(given: PathLike) -> Listing:
    if not os.fspath(given):
        raise InputError("The path is empty. Give a scene's file, or a folder of frames.")
    path = Path(os.path.expanduser(given))  # noqa: PTH111 - Path.expanduser raises on "~draft.ply"
    with reading(path):
        is_folder, exists = path.is_dir(), path.exists()
    if is_folder:
        return list_folder(path)
    if exists or not glob.has_magic(str(path)):
        return Listing(path.name, [path])
    frames = natural_order(without_later_ranks(filter(_may_be_frame, matches(path))))
    if not frames:
        raise InputError(f"{path} matches no scene file. Check the pattern.")
    runs = series(frames)
    if len({frame.parent for frame in frames}) == 1 and 1 < len(runs) < len(frames):
        with reading(path):  # a wide pattern gets what its folder would
            return choose_frames(path.name, runs)
    return _listing(path.name, frames)


def _list_several(paths: list[Path], ordered: bool) -> Listing:
    # A shell's * brings the stray files along. A frame that is missing stays, and is reported in its turn.
    frames = without_later_ranks(filter(_may_be_frame, paths))
    for stray in sorted(set(paths).difference(frames)):
        with reading(stray):
            stray.lstat()  # a mistyped name is no stray
    if not frames:
        raise InputError("None of the files given is a scene. Give a scene's file, or a folder of frames.")
    if not ordered or _is_alphabetical(frames):
        frames = natural_order(frames)
    return _listing(frames[0].name if len(frames) == 1 else f"{frames[0].name} to {frames[-1].name}", frames)


def _listing(name: str, frames: list[Path]) -> Listing:
    with reading(Path(name)):
        limits.FRAMES.check(len(frames))
    return Listing(name, frames, order_notes(frames))


def _is_alphabetical(paths: list[Path]) -> bool:
    """As a shell or `sorted` leaves them, with 10 before 2. Most locales skip punctuation."""
    names = [str(path) for path in paths]
    letters = [re.sub(r"[\W_]", "", name).casefold() for name in names]
    return names == sorted(names) or letters == sorted(letters)


def _may_be_frame(path: Path) -> bool:
    if path.name.startswith("._"):
        return False
    with reading(path):
        if path.is_dir():
            return holds_scene(path)
        return path.suffix.lower() in SUFFIXES or (path.name == SOG_INDEX and any(path.parent.glob("*.webp")))
