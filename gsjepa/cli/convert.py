"""`gsjepa convert`."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gsjepa.cli.running import progress_bar
from gsjepa.errors import InputError


def convert(
    paths: Annotated[
        list[str], Argument(metavar="SCENE... OUTPUT", help="The scene or its frames, then where to write.")
    ],
    output: Annotated[
        str | None, Option("--output", "-o", help="Where to write, in place of OUTPUT.")
    ] = None,
    frames: Annotated[
        str | None, Option(help="One frame, such as 10, or START:STOP[:STEP] as in Python.")
    ] = None,
) -> None:
    """Write a scene as a .gstraj, as PLY frames in a new folder, or one frame as a .ply."""
    sources, target = (paths, output) if output is not None else _split(paths)
    chosen = slice(None) if frames is None else _parse_frames(frames)

    from gsjepa import io

    io.refuse_overwriting(sources, target)
    whole = io.open(sources)
    if not (scene := whole[chosen]):
        raise InputError(f"--frames {frames} chooses nothing; {whole.name} has frames 0 to {len(whole) - 1}.")
    for note in scene[0].notes:
        print(f"Note: {note}", file=sys.stderr)
    with progress_bar() as progress:
        io.save(scene, target, progress=progress)
    print(f"Wrote {len(scene):,} frame{'' if len(scene) == 1 else 's'} to {target}")


def _split(paths: list[str]) -> tuple[list[str], str]:
    from gsjepa.io.naming import pattern

    *sources, target = paths
    if not sources:
        raise InputError("Say where to write, as in: gsjepa convert SCENE scene.gstraj")
    if (
        Path(target).is_file()
        and pattern(Path(target)) == pattern(Path(sources[-1]))
        and target not in sources
    ):
        # `convert frames/*.ply` with the output forgotten looks just like this.
        raise InputError(
            f"{target} looks like one more input, so it is not overwritten. Name the output with -o."
        )
    return sources, target


def _parse_frames(text: str) -> slice:
    if re.fullmatch(r"-?\d+", text):
        return slice(int(text), int(text) + 1 or None)
    if match := re.fullmatch(r"(-?\d+)?:(-?\d+)?(?::([1-9]\d*))?", text):
        return slice(*(part and int(part) for part in match.groups()))
    raise InputError(f"--frames {text} is not a frame or a range. Give one such as 10, 10:20 or ::2.")
