"""The chosen model, context frame and route, and the comparison that they give."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from gsjepa.errors import InputError
from gsjepa.forecast.routes import Partition, default_partition, parse_partition
from gsjepa.progress import Progress
from gsviewer.inspection.jobs import Jobs
from gsviewer.inspection.models import Model, Saved
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.opening import Opened

if TYPE_CHECKING:
    from gsjepa import Comparison
    from gsjepa.forecast.rollout import Forecast

T = TypeVar("T")

_PICTURE_FIRST = 0.5  # seconds that the cuts on the way wait for the picture of the end


@dataclass(frozen=True)
class Request:
    model: Model
    at: int
    partition: Partition  # empty while it is left to the saved forecasts
    rival: Model | None = None  # a second model, for the same route
    saved: Saved | None = None  # in place of `model`


@dataclass(frozen=True, eq=False)
class Outcome:
    """What came of a request: a comparison, or the reason why there is none."""

    request: Request
    comparison: "Comparison | None" = None
    problem: str = ""
    rival: "Comparison | None" = None
    whole: bool = True  # or it has only the route's end so far


class Forecasting:
    """Keeps `outcome` up with `request` while a view wants it. The old one stays until the new one comes."""

    def __init__(self, jobs: Jobs, device: str, model: Any) -> None:
        self.device = device
        first = Model(model, device)
        self.models = {first.name: first}  # those used so far
        self.request = Observable(Request(first, 0, (1,)))
        self.outcome: Observable[Outcome | None] = Observable(None)
        self._jobs, self._lane = jobs, jobs.lane("forecast")
        self._opened: Opened | None = None
        self._wanted = self._end_first = False
        self._patience = 0.0
        self._encoded: dict[tuple[Opened, Model, int], Forecast] = {}
        self.request.changed.connect(self._refresh)
        jobs.changed.connect(self._fill_in_cuts)

    @property
    def current(self) -> bool:
        """Whether `outcome` answers the newest request in full."""
        outcome = self.outcome.value
        return outcome is not None and outcome.whole and outcome.request == self.request.value

    def reset(self, opened: Opened, partition: Partition) -> None:
        """For a new scene; an empty route takes the default. Nothing is forecast until `want`."""
        self.want(False)
        self._opened, self._encoded = opened, {}
        self.outcome.value = None
        route = partition or default_partition(len(opened.scene), opened.context)
        self.request.update(at=opened.context, partition=route, rival=None, saved=None)

    def want(self, wanted: bool, *, end_first: bool = False) -> None:
        """With `end_first`, a new route gives two outcomes: its end alone, and then all of its cuts."""
        self._wanted, self._end_first = wanted, end_first
        self._refresh()

    def choose_model(self, source: Any) -> None:
        request = self.request.value
        route = request.partition or default_partition(
            len(self._opened.scene) if self._opened else 0, request.at
        )
        self.request.update(model=self._model(source), saved=None, partition=route)

    def choose_rival(self, source: Any) -> None:
        """None for one model alone."""
        self.request.update(rival=None if source is None else self._model(source))

    def choose_route(self, text: str) -> str:
        """Returns what is wrong with it, if anything."""
        try:
            self.request.update(partition=parse_partition(text))
        except InputError as error:
            return str(error)
        return ""

    def renew(self) -> None:
        """Forecasts again with any checkpoint that has been written since. One forecast ends first."""
        request = self.request.value
        if self.current and any(model and model.outdated for model in (request.model, request.rival)):
            rival = request.rival and self._model(request.rival.source)
            self.request.update(model=self._model(request.model.source), rival=rival)

    def retry(self) -> None:
        self.outcome.set(None)
        self._refresh()

    def spare(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], None],
        failed: Callable[[str], None],
        task: str,
    ) -> None:
        """Runs `work` between requests and on their thread, so that no model is called twice at once."""
        if self._wanted and self.current and not self._lane.busy:
            self._lane.submit(work, done, failed, task)

    def encoded(self, opened: Opened, model: Model, at: int, progress: Progress) -> "Forecast":
        """For work on this lane. The last one of each model in use is kept."""
        from gsjepa.forecast.rollout import Forecast

        if (key := (opened, model, at)) not in self._encoded:
            # Frees the old history first.
            alike = [(old, kept) for old, kept in self._encoded.items() if old[::2] == key[::2]]
            self._encoded = dict(alike[-1:])
            made = Forecast(model.load(), opened.scene, at, tracker=opened.tracker, progress=progress)
            self._encoded[key] = made
            return made
        return self._encoded[key]

    def _model(self, source: Any) -> Model:
        """The one that is loaded already, unless its file has changed."""
        fresh = Model(source, self.device)
        known = self.models.get(fresh.name)
        if not known or known.outdated or not (isinstance(source, str) or known.source is source):
            self.models[fresh.name] = fresh
        return self.models[fresh.name]

    def _refresh(self) -> None:
        request, before = self.request.value, self.outcome.value
        if not (self._wanted and self._opened) or self.current:
            self._lane.cancel()
            return
        moved = before and (before.request.at, before.request.partition) != (request.at, request.partition)
        whole = not (moved and self._end_first) or bool(request.saved) or len(request.partition) == 1
        self._lane.submit(
            partial(self._compare, self._opened, request, whole),
            self._finish,
            lambda problem: self.outcome.set(Outcome(request, problem=problem)),
            "Forecasting",
        )

    def _finish(self, outcome: Outcome) -> None:
        self._patience = time.monotonic() + _PICTURE_FIRST
        self.outcome.value = outcome  # first, so that a route that the files filled in is not forecast anew
        self.request.set(outcome.request)
        self.outcome.changed.emit()

    def _fill_in_cuts(self) -> None:
        """Once the route's end has been drawn, since the two would share the cores."""
        outcome = self.outcome.value
        if self._wanted and outcome and not outcome.whole and not self._lane.busy:
            drawing = self._jobs.working and not self._jobs.activity
            if not drawing or time.monotonic() > self._patience:
                self._refresh()

    def _compare(self, opened: Opened, request: Request, whole: bool, progress: Progress) -> Outcome:
        from gsjepa.forecast.saved import compare_saved

        def along(model: Model) -> "Comparison":
            with model.blamed():
                forecast = self.encoded(opened, model, request.at, progress)
                follow = forecast.along if whole else forecast.to_end
                return _scored(follow(request.partition, progress), progress)

        if request.saved:
            direct, composed = request.saved.open()
            route, tracker = request.partition or None, opened.tracker
            saved = compare_saved(
                opened.scene, request.at, direct, composed, route, tracker=tracker, progress=progress
            )
            request, comparison = replace(request, partition=saved.partition), _scored(saved, progress)
        else:
            comparison = along(request.model)
        return Outcome(
            request, comparison, rival=along(request.rival) if request.rival else None, whole=whole
        )


def _scored(comparison: "Comparison", progress: Progress) -> "Comparison":
    """Figures are computed when they are first read, which must not be on the GUI thread."""
    for done, step in enumerate(comparison.steps):
        progress("Scoring", done, len(comparison.steps))
        _ = step.fde, step.group_fde, step.se3_disagreement, step.se3_angle, step.se3_shift
        _ = step.route_distances, step.latent_distances
    return comparison
