"""Which of the entries in a folder are its frames."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.faults import reading
from gsjepa.io.formats import SOG_INDEX, STREAMED_SOG_INDEX, SUFFIXES
from gsjepa.io.naming import gap_notes, glob_of, natural_order, numbers, order_notes, series
from gsjepa.io.runs import RUN_FOLDERS, is_animated_snapshot, without_later_ranks

_USUAL_NAMES = ("point_cloud.ply", "params.npz")
# Beside frames, files of these kinds are usually something else: depth maps, optimiser state, an export.
_ASIDE = (".npz", ".pt", ".pth", ".gstraj")


@dataclass(frozen=True)
class Listing:
    name: str
    frames: Sequence[Path]  # files, or folders that hold one frame each
    notes: tuple[str, ...] = ()


def list_folder(folder: Path) -> Listing:
    with reading(folder):
        entries = {name: entry for entry in folder.iterdir() if not (name := entry.name).startswith(".")}
        name = folder.resolve().name
        if STREAMED_SOG_INDEX in entries:
            return Listing(name, [entries[STREAMED_SOG_INDEX]])
        runs = series(
            without_later_ranks(path for path in entries.values() if path.suffix.lower() in SUFFIXES)
        )
        long = [run for run in runs if len(run) > 1]
        if not long and SOG_INDEX in entries and any(entry.suffix == ".webp" for entry in entries.values()):
            return Listing(name, [entries[SOG_INDEX]])
        inside = (entries[name] for name in RUN_FOLDERS if name in entries)
        inner = next((entry for entry in inside if entry.is_dir() and any(entry.iterdir())), None)
        if inner is None or any(run[0].suffix.lower() not in _ASIDE for run in long):
            return choose_frames(name, runs, entries.values())
    return replace(list_folder(inner), name=name)


def choose_frames(name: str, runs: list[list[Path]], entries: Iterable[Path] = ()) -> Listing:
    """From the `series` of a folder's scene files, or else from the folders among its `entries`."""
    frames = _choose(runs, entries)
    frames = frames[-1:] if is_animated_snapshot(frames[0]) else frames
    limits.FRAMES.check(len(frames))
    others = [run for run in runs if run is not frames]
    doubts = gap_notes(frames) if len(others) < len(runs) else order_notes(frames)
    return Listing(name, frames, doubts + _left_out_notes([path for run in others for path in run], frames))


def _choose(runs: list[list[Path]], entries: Iterable[Path]) -> list[Path]:
    """The one sequence, or the one scene, that a folder holds."""
    long = [run for run in runs if len(run) > 1]
    files = [path for run in runs for path in run]
    plain = [path for run in runs if run[0].suffix.lower() not in _ASIDE for path in run]
    usual = [run[0] for run in runs if run[0].name.lower() in _USUAL_NAMES]
    sequences = [run for run in long if run[0].suffix.lower() not in _ASIDE]
    if not sequences and usual:
        return usual[:1]
    # A lone input.ply does not outweigh a sequence, but it does a run of depth maps or optimiser states.
    own = [run for run in long if not plain or run[0].suffix.lower() == ".gstraj"]
    sequences = sequences or _folder_series(entries, least=2 if files else 1) or own
    if len(sequences) == 1:
        return sequences[0]
    if sequences:
        named = " and ".join(f"{run[0].name} to {run[-1].name}" for run in sequences[:6])
        raise InputError(
            f"holds {len(sequences)} sequences: {named}. "
            f"Choose one with a pattern, such as '{glob_of(sequences[0])}'."
        )
    scenes = natural_order(plain or files)
    if not scenes:
        raise InputError(f"holds no scene. {_where_else(entries)}")
    if len(scenes) > 1 and (not plain or len({path.suffix.lower() for path in scenes}) > 1):
        named = ", ".join(path.name for path in scenes[:6])
        raise InputError(f"holds {len(scenes)} separate scenes, not frames: {named}. Open one of them.")
    return scenes


def _folder_series(entries: Iterable[Path], least: int) -> list[list[Path]]:
    """Runs of numbered folders with a scene in them, such as iteration_7000 and iteration_30000."""
    runs = series(entry for entry in entries if numbers(entry) and entry.is_dir())
    runs = [run for run in runs if len(run) >= least and any(map(holds_scene, run))]
    # 4DGaussians keeps the snapshots of its static first stage beside the real ones.
    return [run for run in runs if not run[0].name.startswith("coarse_")] or runs


def _where_else(entries: Iterable[Path]) -> str:
    inside = natural_order(
        entry for entry in entries if os.access(entry, os.R_OK) and entry.is_dir() and holds_scene(entry)
    )
    if inside:
        return f"Open one of the folders in it: {', '.join(folder.name for folder in inside[:6])}."
    return f"Open a folder with files of one of {', '.join(SUFFIXES)}."


def holds_scene(folder: Path) -> bool:
    return any(
        entry.suffix.lower() in SUFFIXES or entry.name in (SOG_INDEX, *RUN_FOLDERS)
        for entry in folder.iterdir()
    )


def _left_out_notes(files: list[Path], frames: list[Path]) -> tuple[str, ...]:
    if not files:
        return ()
    others = natural_order(
        path for path in set(files).difference(frames) if path.suffix.lower() not in _ASIDE
    )
    named = ", ".join(path.name for path in others[:3]) + (
        f" and {len(others) - 3:,} more" * (len(others) > 3)
    )
    return (f"Other scene files in the folder are left out: {named}.",) if others else ()
