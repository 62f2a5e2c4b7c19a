"""Which files are the frames of a path, a folder, a glob or a list."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.faults import reading
from gsjepa.io.formats import SOG_INDEX, SUFFIXES
from gsjepa.io.naming import gaps, natural_order, numbers, pattern, series

PathLike = str | os.PathLike[str]
Source = PathLike | Iterable[PathLike]

# Where trainers put their snapshots: 3DGS and its descendants, 4DGaussians' export, gsplat.
_RUN_FOLDERS = ("gaussian_pertimestamp", "point_cloud", "ckpts", "ply")
_USUAL_NAMES = ("point_cloud.ply", "params.npz")
# Beside frames, files of these kinds are usually something else: depth maps, optimiser state, an export.
_ASIDE = (".npz", ".pt", ".pth", ".gstraj")


@dataclass(frozen=True)
class Listing:
    name: str
    frames: Sequence[Path]  # files, or folders that hold one frame each
    notes: tuple[str, ...] = ()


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
        path = _list_folder(path).frames[-1]
    return path


def _list_path(given: PathLike) -> Listing:
    if not os.fspath(given):
        raise InputError("The path is empty. Give a scene's file, or a folder of frames.")
    path = Path(os.path.expanduser(given))  # noqa: PTH111 - Path.expanduser raises on "~draft.ply"
    with reading(path):
        is_folder, exists = path.is_dir(), path.exists()
    if is_folder:
        return _list_folder(path)
    if exists or not glob.has_magic(str(path)):
        return Listing(path.name, [path])
    matches = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    frames = natural_order(match for match in matches if _may_be_frame(match))
    if not frames:
        raise InputError(f"{path} matches no scene file. Check the pattern.")
    return Listing(path.name, frames, _gap_notes(frames))


def _list_several(paths: list[Path], ordered: bool) -> Listing:
    # A shell's * brings the stray files along. What is missing stays, to be reported.
    frames = [path for path in paths if _may_be_frame(path) or not path.exists()]
    if not frames:
        raise InputError("None of the files given is a scene. Give a scene's file, or a folder of frames.")
    natural, notes = natural_order(frames), ()
    if not ordered or _is_alphabetical(frames):
        frames = natural
    elif frames != natural and len(set(map(pattern, frames))) == 1:
        notes = ("The frames are in the order given, which is not the order of their numbers.",)
    return Listing(f"{frames[0].name} to {frames[-1].name}", frames, notes)


def _is_alphabetical(paths: list[Path]) -> bool:
    """As a shell or `sorted` leaves them, with 10 before 2. Most locales skip punctuation."""
    names = [str(path) for path in paths]
    letters = [re.sub(r"[\W_]", "", name).casefold() for name in names]
    return len(set(map(pattern, paths))) == 1 and (names == sorted(names) or letters == sorted(letters))


def _list_folder(folder: Path) -> Listing:
    with reading(folder):
        entries = {entry.name: entry for entry in folder.iterdir() if not entry.name.startswith(".")}
        name = folder.resolve().name
        files = [entry for entry in entries.values() if entry.suffix.lower() in SUFFIXES]
        if SOG_INDEX in entries and any(entry.suffix.lower() == ".webp" for entry in entries.values()):
            if not any(len(run) > 1 for run in series(files)):
                return Listing(name, [entries[SOG_INDEX]])
        runs = series(files)
        long = [run for run in runs if len(run) > 1]
        inner = next((entries[n] for n in _RUN_FOLDERS if n in entries and entries[n].is_dir()), None)
        if inner is None or any(run[0].suffix.lower() not in _ASIDE for run in long):
            frames = _choose(runs, entries.values())
            limits.FRAMES.check(len(frames))
            return Listing(name, frames, _left_out_notes(files, frames) + _gap_notes(frames))
    return replace(_list_folder(inner), name=name)


def _choose(runs: list[list[Path]], entries: Iterable[Path]) -> list[Path]:
    """The one sequence, or the one scene, that a folder holds."""
    long = [run for run in runs if len(run) > 1]
    files = [path for run in runs for path in run]
    plain = [path for path in files if path.suffix.lower() not in _ASIDE]
    usual = [path for path in files if path.name.lower() in _USUAL_NAMES]
    sequences = [run for run in long if run[0].suffix.lower() not in _ASIDE]
    if not sequences and usual:
        return usual[:1]
    sequences = sequences or _folder_series(entries, least=2 if files else 1) or ([] if plain else long)
    if len(sequences) == 1:
        return sequences[0]
    if sequences:
        named = " and ".join(f"{run[0].name} to {run[-1].name}" for run in sequences[:6])
        raise InputError(
            f"holds {len(sequences)} sequences: {named}. "
            f"Choose one with a pattern, such as {_glob_of(sequences[0])}."
        )
    scenes = natural_order(plain or files)
    if not scenes:
        raise InputError(f"holds no scene. Open a folder with files of one of {', '.join(SUFFIXES)}.")
    if len(scenes) > 1 and (not plain or len({path.suffix.lower() for path in scenes}) > 1):
        named = ", ".join(path.name for path in scenes[:6])
        raise InputError(f"holds {len(scenes)} separate scenes, not frames: {named}. Open one of them.")
    return scenes


def _folder_series(entries: Iterable[Path], least: int) -> list[list[Path]]:
    """Runs of numbered folders with a scene in them, such as iteration_7000 and iteration_30000."""
    runs = series(entry for entry in entries if numbers(entry) and entry.is_dir())
    runs = [run for run in runs if len(run) >= least and any(map(_holds_scene, run))]
    # 4DGaussians keeps the snapshots of its static first stage beside the real ones.
    return [run for run in runs if not run[0].name.startswith("coarse_")] or runs


def _holds_scene(folder: Path) -> bool:
    return any(
        entry.suffix.lower() in SUFFIXES or entry.name in (SOG_INDEX, *_RUN_FOLDERS)
        for entry in folder.iterdir()
    )


def _may_be_frame(path: Path) -> bool:
    if path.name.startswith("._"):
        return False
    with reading(path):
        if path.is_dir():
            return _holds_scene(path)
        return path.suffix.lower() in SUFFIXES or (path.name == SOG_INDEX and any(path.parent.glob("*.webp")))


def _glob_of(run: list[Path]) -> str:
    names = [path.name for path in run]
    start = os.path.commonprefix(names).rstrip("0123456789")
    end = os.path.commonprefix([name[::-1] for name in names])[::-1].lstrip("0123456789")
    return f"'{run[0].parent / start}*{end}'"


def _left_out_notes(files: list[Path], frames: list[Path]) -> tuple[str, ...]:
    notes = []
    if len(set(map(pattern, frames))) > 1:
        notes.append("The files are not numbered alike, and are taken as frames in the order of their names.")
    if others := natural_order(path for path in set(files) - set(frames) if path.suffix == frames[0].suffix):
        more = f" and {len(others) - 3:,} more" if len(others) > 3 else ""
        notes.append(
            f"Left out, as not named like the frames: {', '.join(p.name for p in others[:3])}{more}."
        )
    return tuple(notes)


def _gap_notes(frames: list[Path]) -> tuple[str, ...]:
    skips = gaps(frames) if len(set(map(pattern, frames))) == 1 else []
    named = "; ".join(f"{before.name} and {after.name}" for before, after in skips[:3])
    return (f"Frames seem to be missing between {named}.",) if skips else ()
