"""`gsjepa train`."""

import math
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gsjepa.cli.running import progress_bar
from gsjepa.errors import InputError
from gsjepa.model.catalogue import bundled_models, checkpoint_path
from gsjepa.progress import Progress
from gsjepa.training import settings as configuration
from gsjepa.training.run_folder import Recipe, RunFolder

if TYPE_CHECKING:
    from gsjepa.training.loop import Status


def train(
    output: Annotated[Path, Option("--output", "-o", help="The run's folder.")],
    scenes: Annotated[
        list[str] | None, Argument(help="Sequences to learn from; with none, generated worlds.")
    ] = None,
    preset: Annotated[
        str | None,
        Option(help=f"{', '.join(configuration.preset_names())}. With scenes or --from: finetune."),
    ] = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings, applied over the preset.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", help="One setting, such as loss.path=0.5.")
    ] = None,
    start: Annotated[str | None, Option("--from", help="The model to fine-tune.")] = None,
    steps: Annotated[int | None, Option(help="Optimiser steps in the whole run.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same run.")] = None,
    motion: Annotated[Path | None, Option(help="A folder of BVH files, for generated people.")] = None,
    until: Annotated[int | None, Option(min=0, help="Use each scene only up to this frame.")] = None,
    minutes: Annotated[float | None, Option(min=0, help="Save and stop after this long.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in the folder.")] = False,
    device: Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
) -> None:
    """Train or fine-tune a 4DGS-JEPA model."""
    run = RunFolder(output.expanduser())
    resume = resume and (run.recipe_file.exists() or not (scenes or preset or config or start or steps))
    if resume:
        recipe = run.read_recipe()
    else:
        run.require_unused()
        recipe = Recipe(configuration.Settings())
    changes = [] if config is None else [(configuration.read_toml(config), str(config))]
    preset = preset or next((each.pop("preset", None) for each, _ in changes), None)
    changes += [(configuration.parse_assignment(text), "--set") for text in assignments or ()]
    changes += [
        ({name: value}, f"--{name}")
        for name, value in (("steps", steps), ("seed", seed))
        if value is not None
    ]
    changes += (
        [] if motion is None else [({"data": {"motion": str(motion.expanduser().resolve())}}, "--motion")]
    )
    if start is not None and start not in bundled_models():
        start = str(checkpoint_path(start).resolve())
    paths = tuple(str(Path(path).expanduser().absolute()) for path in scenes or ())

    settings = recipe.settings
    if not resume:
        settings = configuration.preset(preset or ("finetune" if paths or start else "default"))
        if start is not None:
            from gsjepa.model.checkpoint import load_network

            settings = replace(settings, model=load_network(checkpoint_path(start)).config)
    for change, source in changes:
        change.pop("preset", None)
        settings = configuration.changed(settings, change, source)
    if resume:
        _continue_with(
            run,
            recipe,
            Recipe(settings, paths or recipe.scenes, start or recipe.start, until or recipe.until),
        )
    _run(
        run,
        None if resume else Recipe(settings, paths, start, until),
        device,
        math.inf if minutes is None else minutes,
    )


def _continue_with(run: RunFolder, stored: Recipe, asked: Recipe) -> None:
    """The first command may be repeated with --resume. Only the number of steps may differ."""
    if replace(asked, settings=replace(asked.settings, steps=stored.settings.steps)) != stored:
        raise InputError(
            f"{run.path} was started with other scenes or settings (see {run.recipe_file.name}). "
            "Resume it with at most --steps changed, or fine-tune it into a new folder with --from."
        )
    if asked != stored:
        run.write_recipe(asked)


def _run(run: RunFolder, recipe: Recipe | None, device: str, minutes: float) -> None:
    from gsjepa.training import loop

    leads = os.environ.get("RANK", "0") == "0"
    with progress_bar() as progress:
        watch = _watcher(progress) if leads else lambda status: None
        status = loop.train(run.path, recipe, device=device, minutes=minutes, progress=progress, watch=watch)
    if leads:
        print(f"{_describe(status)}. The best checkpoint is {run.checkpoint}, with error {status.best:.4g}.")
        if status.step < status.steps:
            print("The run is saved; continue it with --resume.")
    if status.interrupted:
        raise Exit(130)


def _watcher(progress: Progress) -> Callable[["Status"], None]:
    """A bar on a terminal, and a line for each validation in a log."""
    told = None

    def watch(status: "Status") -> None:
        nonlocal told
        progress(_describe(status), status.step, status.steps)
        if status.validation is not told and not sys.stderr.isatty():
            print(_describe(status), file=sys.stderr)
        told = status.validation

    return watch


def _describe(status: "Status") -> str:
    score, steady = status.validation["score"], status.validation["constant_velocity"]
    return f"Step {status.step:,} of {status.steps:,}: error {score:.4g}, constant velocity {steady:.4g}"
