"""`gsjepa train`."""

import math
import os
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from gsjepa.cli.options import Device
from gsjepa.cli.running import progress_bar
from gsjepa.errors import InputError
from gsjepa.model.catalogue import bundled_models, checkpoint_path
from gsjepa.progress import Progress, silent
from gsjepa.training import settings as configuration
from gsjepa.training.run_folder import Recipe, RunFolder
from gsjepa.training.settings import Settings
from gsjepa.training.stopping import OutOfTime

if TYPE_CHECKING:
    from gsjepa.training.loop import Status

Changes = list[tuple[dict[str, Any], str]]
"""Nested settings, each with where it comes from. Later ones win."""

_BAR_PARTS = 100_000
_RESUME = "The run is saved; continue it with --resume."
_PRESET_HELP = f"{', '.join(configuration.preset_names())}. With scenes or --from it is finetune."


def train(
    output: Annotated[Path, Option("--output", "-o", help="The run's folder.")],
    scenes: Annotated[
        list[str] | None, Argument(help="Sequences to learn from; with none, generated worlds.")
    ] = None,
    preset: Annotated[str | None, Option(help=_PRESET_HELP)] = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings, applied over the preset.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", help="One setting, such as loss.path=0.5.")
    ] = None,
    start: Annotated[str | None, Option("--from", help="The model to fine-tune.")] = None,
    steps: Annotated[int | None, Option(help="Optimiser steps in the whole run.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same run.")] = None,
    motion: Annotated[str | None, Option(help="A folder of BVH files, for generated people.")] = None,
    until: Annotated[int | None, Option(min=0, help="Use each scene only up to this frame.")] = None,
    minutes: Annotated[float | None, Option(min=0, help="Save and stop after this long.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in the folder.")] = False,
    device: Device = "auto",
) -> None:
    """Train or fine-tune a 4DGS-JEPA model."""
    deadline = time.monotonic() + 60 * (math.inf if minutes is None else minutes)
    changes: Changes = []
    if config is not None:
        changes.append((configuration.read_toml(config.expanduser()), str(config)))
        named = changes[0][0].pop("preset", None)
        preset = named if preset is None else preset
    changes += [(configuration.parse_assignment(text), "--set") for text in assignments or ()]
    changes += [] if steps is None else [({"steps": steps}, "--steps")]
    changes += [] if seed is None else [({"seed": seed}, "--seed")]
    changes += [] if motion is None else [({"data": {"motion": motion}}, "--motion")]
    if start is not None and start not in bundled_models():
        start = str(checkpoint_path(start).resolve())
    asked = Recipe(Settings(), tuple(map(_absolute, scenes or ())), start, until, preset)

    run, recipe = RunFolder(output.expanduser()), None
    # A job script may always pass --resume, even the first time.
    if resume and (run.recipe_file.exists() or not (scenes or preset or start or changes)):
        steps = _resumed_steps(run, asked, changes)
    else:
        run.require_unused()
        recipe = _new_recipe(asked, changes)

    _run(run, recipe, steps, device, deadline)


def _run(run: RunFolder, recipe: Recipe | None, steps: int | None, device: str, deadline: float) -> None:
    from gsjepa.training import loop

    leads, minutes = os.environ.get("RANK", "0") == "0", (deadline - time.monotonic()) / 60
    try:
        with progress_bar() if leads else nullcontext(silent) as progress:
            watch = _watcher(progress) if leads else lambda status: None
            status = loop.train(
                run.path, recipe, steps=steps, device=device, minutes=minutes, progress=progress, watch=watch
            )
    except OutOfTime as stop:
        return print(f"{stop} {_RESUME}")
    if leads:
        print(f"{_describe(status)}. {_outcome(status, run)}")
        if status.step < status.steps:
            print(_RESUME)
    if status.interrupted:
        raise Exit(130)


def _new_recipe(asked: Recipe, changes: Changes) -> Recipe:
    usual = "finetune" if asked.scenes or asked.start else "default"
    name = usual if asked.preset is None else asked.preset
    settings = configuration.preset(name)
    if asked.start is not None:
        from gsjepa.model.checkpoint import load_network

        settings = replace(settings, model=load_network(checkpoint_path(asked.start)).config)
    return replace(asked, settings=_with_changes(settings, changes), preset=name)


def _resumed_steps(run: RunFolder, asked: Recipe, changes: Changes) -> int:
    """The first command may be repeated with --resume. Only the number of steps may differ."""
    stored = run.read_recipe()
    settings = _with_changes(stored.settings, changes)
    asked = replace(asked, settings=replace(settings, steps=stored.settings.steps))
    if any(value not in (None, (), getattr(stored, name)) for name, value in vars(asked).items()):
        raise InputError(
            f"{run.path} was started with other scenes or settings (see {run.recipe_file.name}). "
            "Resume it with at most --steps changed, or fine-tune it into a new folder with --from."
        )
    return settings.steps


def _with_changes(settings: Settings, changes: Changes) -> Settings:
    for change, source in changes:
        settings = configuration.changed(settings, change, source)
    motion = settings.data.motion
    return replace(settings, data=replace(settings.data, motion=motion and _absolute(motion)))


def _absolute(path: str) -> str:
    """So that a run resumes from any working folder."""
    return str(Path(path).expanduser().absolute())


def _watcher(progress: Progress) -> Callable[["Status"], None]:
    """A bar on a terminal, and a line for each validation in a log."""
    told = None

    def watch(status: "Status") -> None:
        nonlocal told
        progress(_describe(status), int(status.share * _BAR_PARTS), _BAR_PARTS)
        if told is not None and status.validation is not told and not sys.stderr.isatty():
            left = timedelta(seconds=round(status.seconds * (1 / status.share - 1)))
            print(f"{_describe(status)}, {left} left", file=sys.stderr)
        told = status.validation

    return watch


def _outcome(status: "Status", run: RunFolder) -> str:
    if status.best < status.untrained:
        errors = f"with error {status.best:.4g}, down from {status.untrained:.4g}"
        return f"The best checkpoint is {run.checkpoint}, {errors}."
    return (
        f"Training has not improved on the starting weights (error {status.best:.4g}), so {run.checkpoint} "
        "still holds them. Try more --steps or more scenes."
    )


def _describe(status: "Status") -> str:
    score, steady = status.validation["score"], status.validation["constant_velocity"]
    return f"Step {status.step:,}/{status.steps:,}: error {score:.4g}, constant velocity {steady:.4g}"
