"""Experiments 1 and 2: train each variant with each seed, measure it, and fill in the tables."""

import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from gsjepa.atomic import atomic_write
from gsjepa.errors import InputError
from gsjepa.experiments.measures import Measures, measure
from gsjepa.experiments.published import IDENTITY_ERROR, MOTION_ERROR, Column, Experiment
from gsjepa.forecast.routes import format_partition
from gsjepa.model.checkpoint import load_network
from gsjepa.model.device import choose_device
from gsjepa.progress import Progress, silent
from gsjepa.training.loop import Status, train
from gsjepa.training.run_folder import Recipe, RunFolder

BASELINES_TITLE = "Baselines on the same test scenes"

_TEST_SCENES, _QUICK_TEST_SCENES = 48, 1
_MEASURES = "test.json"
_VERSION = 1


@dataclass(frozen=True)
class Cell:
    table: str
    method: str
    column: str
    mean: float
    deviation: float | None  # between seeds
    paper: float | None
    seeds: list[float]


def finished_seeds(
    experiment: Experiment,
    folder: Path,
    seeds: int = 3,
    *,
    quick: bool = False,
    device: str = "auto",
    minutes: float = math.inf,
    progress: Progress = silent,
) -> Iterator[list[Measures]]:
    """Each seed's measures of every variant, until time is up. Runs in `folder` are reused, or resumed."""
    deadline, count = time.monotonic() + 60 * minutes, len(experiment.variants)
    for seed in range(seeds):
        measures = []
        for place, variant in enumerate(experiment.variants):
            recipe = Recipe(variant.settings(seed, quick))
            run = RunFolder(folder / f"{'quick-' * quick}{variant.name}-seed{seed}")

            def watch(status: Status, name: str = run.path.name, done: int = seed * count + place) -> None:
                progress(f"Training {name}", done * status.steps + status.step, seeds * count * status.steps)

            if not _trained(run, recipe, device, deadline, watch):
                return
            measures.append(_measured(run, experiment, _QUICK_TEST_SCENES if quick else _TEST_SCENES, device))
        yield measures


def cells(experiment: Experiment, seeds: Sequence[Sequence[Measures]]) -> list[Cell]:
    def cell(table: str, method: str, column: Column, place: int) -> Cell:
        routes = list(map(format_partition, column.routes))
        values = [fmean(seed[place][route][column.metric] for route in routes) for seed in seeds]
        deviation = stdev(values) if len(values) > 1 else None
        return Cell(table, method, column.heading, fmean(values), deviation, column.paper[place], values)

    return [
        cell(table.title, variant.label, column, place)
        for table in experiment.tables
        for place, variant in enumerate(experiment.variants)
        for column in table.columns
    ] + [cell(BASELINES_TITLE, "Baseline", column, 0) for column in experiment.baselines]


def motionless(found: Sequence[Cell]) -> list[str]:
    """The methods that fail D.3's check: their groups' motions are no nearer the truth than the identity."""
    identity = [cell.mean for cell in found if cell.column == IDENTITY_ERROR.heading]
    errors = [cell for cell in found if cell.column == MOTION_ERROR.heading]
    return [cell.method for cell in errors if math.isclose(cell.mean, identity[0], rel_tol=0.01)]


def _trained(
    run: RunFolder, recipe: Recipe, device: str, deadline: float, watch: Callable[[Status], None]
) -> bool:
    begun = run.recipe_file.exists()
    if begun and run.read_recipe().settings != recipe.settings:
        raise InputError(f"{run.path} holds a run with other settings; choose another folder with --output.")
    if any(record["step"] == recipe.settings.steps for record in run.metrics()):
        return True
    if (minutes := (deadline - time.monotonic()) / 60) <= 0:
        return False
    status = train(run.path, None if begun else recipe, device=device, minutes=minutes, watch=watch)
    if status.interrupted:
        raise KeyboardInterrupt
    return status.step == status.steps


def _measured(run: RunFolder, experiment: Experiment, scenes: int, device: str) -> Measures:
    path = run.path / _MEASURES
    with suppress(OSError, ValueError, KeyError, TypeError):
        if (stored := json.loads(path.read_text("utf-8")))["version"] == _VERSION:
            return stored["routes"]
    network = load_network(run.checkpoint).to(choose_device(device))
    measures = measure(network, run.read_recipe().settings, experiment.routes, scenes)
    with atomic_write(path) as temporary:
        temporary.write_text(json.dumps({"version": _VERSION, "routes": measures}, indent=2) + "\n", "utf-8")
    return measures
