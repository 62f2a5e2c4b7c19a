"""What file names say: the order of frames, and which belong to one sequence."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

Number = int | Decimal

_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


def natural_order(paths: Iterable[Path]) -> list[Path]:
    """1, 2, 10; and 0.25 before 0.5."""
    return sorted(paths, key=lambda path: (list(map(_pieces, path.parts)), path.parts))


def numbers(path: Path) -> tuple[Number, ...]:
    return _pieces(path.name)[1::2]


def pattern(path: Path) -> str:
    return "#".join(_pieces(path.name)[::2])


def series(paths: Iterable[Path]) -> list[list[Path]]:
    """Entries of one folder, grouped into the runs whose names differ only in a frame number."""
    ordered = sorted(paths, key=lambda path: (_pieces(name := path.name), name))
    return [run for group in _grouped(ordered, pattern) for run in _split_takes(group)]


def glob_of(run: Sequence[Path]) -> Path:
    """A pattern for one of `series`, with * for the numbers that differ."""
    fields = (len(set(field)) > 1 for field in zip(*map(numbers, run), strict=True))
    name = _NUMBER.sub(lambda number: "*" if next(fields) else number[0], run[0].name)
    return run[0].with_name(name)


def order_notes(frames: Sequence[Path]) -> tuple[str, ...]:
    """What casts doubt on these being one whole sequence, in order."""
    if len(set(map(pattern, frames))) > 1:
        return ("The files are not numbered alike, yet are taken as the frames of one sequence.",)
    if list(frames) != natural_order(frames):
        return ("The frames are in the order given, which is not the order of their numbers.",)
    return gap_notes(frames)


def gap_notes(frames: Sequence[Path]) -> tuple[str, ...]:
    """Of frames that are numbered alike and in order."""
    varying = _varying_numbers(frames)
    if len(varying) != 1:
        return ()
    steps = [later - earlier for earlier, later in pairwise(varying[0])]
    usual = min(steps)
    if usual <= 0 or not len(steps) / 2 < steps.count(usual) < len(steps):
        return ()
    skips = [pair for pair, step in zip(pairwise(frames), steps, strict=True) if step >= 2 * usual]
    named = "; ".join(f"{before.name} and {after.name}" for before, after in skips[:3])
    return (f"Frames seem to be missing between {named}.",) if skips else ()


@lru_cache(2**17)  # listing a folder asks several times of each name
def _pieces(name: str) -> tuple[Any, ...]:
    """Text and numbers in turns, starting and ending with text."""
    pieces: list[Any] = _NUMBER.split(name.casefold())
    pieces[1::2] = [Decimal(digits) if "." in digits else int(digits) for digits in pieces[1::2]]
    return tuple(pieces)


def _varying_numbers(paths: Sequence[Path]) -> list[tuple[Number, ...]]:
    """Of names with one pattern, each number that differs, with its value in every name."""
    return [field for field in zip(*map(numbers, paths), strict=False) if len(set(field)) > 1]


def _split_takes(group: list[Path]) -> list[list[Path]]:
    """cam0_1, cam0_2, cam1_1, cam1_2 are two sequences: two numbers vary, and the frame numbers repeat."""
    varying = _varying_numbers(group)
    if len(varying) != 2:
        return [group]
    takes, frames = sorted(varying, key=lambda field: len(set(field)))
    if len(set(frames)) == len(frames):
        return [group]
    return _grouped(group, dict(zip(group, takes, strict=True)).__getitem__)


def _grouped(paths: Iterable[Path], key: Callable[[Path], Hashable]) -> list[list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return list(groups.values())
