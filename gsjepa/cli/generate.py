"""`gsjepa generate`."""

import math
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gsjepa.atomic import atomic_write
from gsjepa.cli.running import progress_bar
from gsjepa.errors import InputError
from gsjepa.worlds.catalogue import WORLDS

if TYPE_CHECKING:
    from gsjepa.scene import Trajectory

_NAMES = ("demo", *WORLDS)
_MOST_GAUSSIANS = 10_000_000
_MOST_POSES = 20_000_000


def generate(
    world: Annotated[str, Argument(help=f"{', '.join(_NAMES)}.")] = "table5",
    output: Annotated[
        str | None,
        Option("--output", "-o", help="A .gstraj, or a new folder for PLY frames or for many scenes."),
    ] = None,
    count: Annotated[int, Option(min=1, max=1_000_000, help="Scenes, with seeds that count up.")] = 1,
    seed: Annotated[int | None, Option(min=0, help="Of the first scene; usually 0.")] = None,
    frames: Annotated[int | None, Option(min=2, max=100_000, help="Frames in a scene.")] = None,
    groups: Annotated[int | None, Option(min=1, help="table5: motion groups; usually 3.")] = None,
    per_group: Annotated[int | None, Option(min=1, help="table5: Gaussians a group; usually 6.")] = None,
    noise: Annotated[float | None, Option(min=0, help="table5: deviation added to each coordinate.")] = None,
) -> None:
    """Write generated scenes, with their true ids and groups."""
    if world not in _NAMES:
        raise InputError(f"There is no world named {world}; choose {', '.join(_NAMES)}.")
    if world == "demo" and (count > 1 or seed is not None):
        raise InputError("There is only one demo; leave out --count and --seed, or choose another world.")
    target = output or (f"{world}.gstraj" if count == 1 else world)
    if output is None and Path(target).exists():
        raise InputError(f"{target} exists already; name where to write with --output.")
    make = _maker(world, {"frames": frames, "groups": groups, "per_group": per_group, "noise": noise})

    from gsjepa import io

    with progress_bar() as progress:
        if count == 1:
            io.save(scene := make(seed or 0), target, progress=progress)
        else:
            with atomic_write(_new_folder(target)) as folder:
                folder.mkdir()
                for number in range(count):
                    progress("Generating scenes", number, count)
                    own = (seed or 0) + number
                    io.save(make(own), folder / f"{world}_{own:05}.gstraj")
    print(f"Wrote {len(scene):,} frames to {target}" if count == 1 else f"Wrote {count:,} scenes to {target}")


def _maker(world: str, options: dict[str, float | None]) -> Callable[[int], "Trajectory"]:
    """From a seed to a scene."""
    given = {name: value for name, value in options.items() if value is not None}
    if world == "table5":
        _check_table5(**given)
        table5 = resolve_name("gsjepa.worlds.table5:table5")
        return lambda seed: table5(seed, **given).scene
    build = resolve_name("gsjepa.worlds:demo" if world == "demo" else WORLDS[world])
    for name in given.keys() - signature(build).parameters.keys():
        raise InputError(f"The world {world} takes no --{name.replace('_', '-')}; table5 does.")
    return lambda seed: build() if world == "demo" else build(seed, **given)


def _check_table5(frames: float = 1, groups: float = 3, per_group: float = 6, noise: float = 0) -> None:
    if not math.isfinite(noise):
        raise InputError(f"--noise {noise} is not a length; give one such as 0.001.")
    if groups * per_group > _MOST_GAUSSIANS or groups * frames > _MOST_POSES:
        raise InputError(
            f"A world has at most {_MOST_GAUSSIANS:,} Gaussians, and {_MOST_POSES:,} groups times frames; "
            "ask for fewer."
        )


def _new_folder(target: str) -> Path:
    path = Path(target).expanduser()
    if path.suffix.lower() in (".gstraj", ".ply") or (
        path.exists() and (path.is_file() or any(path.iterdir()))
    ):
        raise InputError(f"{target} is not a new or empty folder, which many scenes need; name one.")
    return path
