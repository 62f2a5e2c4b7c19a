"""Which frames of the open scene a model has learnt from, by its run's recipe."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import gsjepa
from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsviewer.inspection.forecasting import Request
from gsviewer.inspection.models import Model
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.session import Session

if TYPE_CHECKING:
    from gsjepa.training.run_folder import Recipe

_MOST_READ = 8  # of a run with more scenes, only those of the open one's name are compared with it


class Lessons:
    def __init__(self, session: Session, changed: Callable[[], None]) -> None:
        self._session, self._changed = session, changed
        self._lane = session.jobs.lane("lessons", cancellable=False)
        self._asked: list[Model] = []
        self._last: dict[Path | None, int] = {}  # by run

    def forget(self) -> None:
        """For a new scene."""
        self._lane.cancel()
        self._asked, self._last = [], {}

    def look_up(self, request: Request) -> None:
        if (opened := self._session.opened.value) and (models := _from_runs(request)) != self._asked:
            self._asked = models
            self._lane.submit(partial(_last_frames, models, opened), self._show, self._session.complain)

    def caution(self, request: Request) -> str:
        """A model that has learnt from frames after the context is not forecasting them."""
        lasts = ((model.title, self._last.get(model.run, 0)) for model in _from_runs(request))
        faults = [f"{name} was trained on frames up to {last}" for name, last in lasts if last > request.at]
        return f"This is no fair test: {', and '.join(faults)}. " if faults else ""

    def _show(self, last: dict[Path | None, int]) -> None:
        if last != self._last:
            self._last = last
            self._changed()


def _from_runs(request: Request) -> list[Model]:
    return [it for it in (None if request.saved else request.model, request.rival) if it and it.run]


def _last_frames(models: list[Model], opened: Opened, progress: Progress) -> dict[Path | None, int]:
    def last(recipe: "Recipe") -> int:
        paths = [Path(scene) for scene in recipe.scenes]
        likely = (path for path in paths if len(paths) <= _MOST_READ or _is_namesake(path, opened))
        return max((_last_frame(path, recipe.until, opened) for path in likely), default=0)

    return {model.run: max(map(last, _recipes(model)), default=0) for model in models}


def _recipes(model: Model) -> Iterator["Recipe"]:
    """Its own, and those of the runs that it was fine-tuned from."""
    from gsjepa.training.run_folder import RunFolder

    run, seen = model.run, set()
    while run and run not in seen:
        seen.add(run)
        try:
            recipe = RunFolder(run).read_recipe()
        except InputError:  # a checkpoint needs no recipe
            return
        yield recipe
        run = Model(recipe.start, model.device).run if recipe.start else None


def _last_frame(path: Path, until: int | None, opened: Opened) -> int:
    """0 for another scene. A copy is known by its centres, and one that has moved away by its name."""
    scene = opened.scene
    last = len(scene) - 1 if until is None else min(until, len(scene) - 1)
    if path.resolve() == opened.path:
        return last
    try:
        learnt = gsjepa.open(path)
        last = min(last, len(learnt) - 1)
        return last if learnt[last].means.equal(scene[last].means.cpu()) else 0
    except InputError:
        return last if _is_namesake(path, opened) else 0


def _is_namesake(path: Path, opened: Opened) -> bool:
    return opened.path is not None and opened.path.stem in (path.stem, path.resolve().stem)
