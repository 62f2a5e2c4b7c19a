"""From a path, a demo or a saved view to an open scene and how to show it. Runs in the background."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gsjepa.progress import Progress
from gsviewer.inspection.arrangement import Arrangement
from gsviewer.inspection.demo import Demo
from gsviewer.inspection.loading import load_libraries
from gsviewer.inspection.models import Model
from gsviewer.inspection.opening import Opened, open_scene
from gsviewer.inspection.saved_view import SceneMoved, read_view, split_source


@dataclass(frozen=True, eq=False)
class Arrival:
    opened: Opened
    arrangement: Arrangement
    model: str | None  # the one that a saved view or a demo brings with it
    file: Path | None  # what the user opened
    notes: tuple[str, ...]


def arrive(asked: Arrangement, model: Model, progress: Progress, *, lenient: bool) -> Arrival | SceneMoved:
    """`model` is the one in use. With `lenient`, it stands in for a saved view's that is not there."""
    load_libraries()
    given, arrangement = asked.options, asked
    file, scene = split_source(given.scene)
    if file:
        try:
            arrangement = read_view(file, scene, given, lenient=lenient)
        except SceneMoved as moved:
            return moved
    elif isinstance(scene, Demo):
        arrangement = Arrangement.of_demo(scene)
    options = arrangement.options
    opened = open_scene(options.scene, options.at, options.up, progress)
    if given.model is not None or given.device != "auto":
        model.load()
    brought = str(options.model) if given.model is None and options.model is not None else None
    notes = [
        f"The saved view names the model {name}, and never runs code by itself; name that model yourself."
        for name in arrangement.code
    ]
    notes += [
        f"The saved view's model {name} is not there. The model in use is {brought or model.title}."
        for name in arrangement.missing
    ]
    return Arrival(opened, arrangement, brought, file or opened.path, (*notes, *opened.notes))


def task_of(source: Any) -> str:
    if isinstance(source, str | Path):
        return f"Opening {Path(source).absolute().name}"
    return f"Opening the {'demo' if source is None or isinstance(source, Demo) else 'scene'}"
