"""The chosen model, context frame and route, and the comparison that they give."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import gsjepa
from gsjepa.errors import InputError
from gsjepa.forecast.routes import Partition, default_partition, parse_partition
from gsjepa.progress import Progress
from gsviewer.inspection.jobs import Jobs
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.opening import Opened

if TYPE_CHECKING:
    from gsjepa import Comparison, Forecaster
    from gsjepa.forecast.rollout import Forecast


class Model:
    """A model by any name that `gsjepa.load_model` takes, or a `Forecaster`. It is loaded on first use."""

    def __init__(self, source: Any, device: str) -> None:
        named = isinstance(source, str) or hasattr(source, "__fspath__")
        self.name = str(source if named else getattr(source, "name", type(source).__name__))
        self._loaded = None if named else source
        self._load = partial(_load_model, source, device)

    def load(self) -> "Forecaster":
        if self._loaded is None:
            self._loaded = self._load()
        return self._loaded


def _load_model(source: Any, device: str) -> "Forecaster":
    return gsjepa.load_model(source, device)


@dataclass(frozen=True)
class Request:
    model: Model
    at: int
    partition: Partition


@dataclass(frozen=True, eq=False)
class Outcome:
    """What came of a request: a comparison, or the reason why there is none."""

    request: Request
    comparison: "Comparison | None" = None
    problem: str = ""


class Forecasting:
    """Keeps `outcome` up with `request` while a view wants it. The old one stays until the new one comes."""

    def __init__(self, jobs: Jobs, device: str, model: Any) -> None:
        self.device = device
        first = Model(model, device)
        self.models = {first.name: first}  # those used so far
        self.request = Observable(Request(first, 0, (1,)))
        self.outcome: Observable[Outcome | None] = Observable(None)
        self._lane = jobs.lane("forecast")
        self._opened: Opened | None = None
        self._wanted = False
        self._encoded: tuple[tuple[Opened, Model, int], Forecast] | None = None
        self.request.changed.connect(self._refresh)

    def reset(self, opened: Opened, partition: Partition) -> None:
        """For a new scene; an empty route takes the default. Nothing is forecast until `want`."""
        self.want(False)
        self._opened, self._encoded = opened, None
        self.outcome.value = None
        route = partition or default_partition(len(opened.scene), opened.context)
        self.request.update(at=opened.context, partition=route)

    def want(self, wanted: bool) -> None:
        self._wanted = wanted
        self._refresh()

    def choose_model(self, name: str) -> None:
        self.request.update(model=self.models.setdefault(name, Model(name, self.device)))

    def choose_route(self, text: str) -> str:
        """Returns what is wrong with it, if anything."""
        try:
            self.request.update(partition=parse_partition(text))
        except InputError as error:
            return str(error)
        return ""

    def retry(self) -> None:
        self.outcome.set(None)
        self._refresh()

    def _refresh(self) -> None:
        request, outcome = self.request.value, self.outcome.value
        if not (self._wanted and self._opened) or (outcome and outcome.request == request):
            self._lane.cancel()
            return
        self._lane.submit(
            partial(self._compare, self._opened, request),
            lambda comparison: self.outcome.set(Outcome(request, comparison)),
            lambda problem: self.outcome.set(Outcome(request, problem=problem)),
            "Forecasting",
        )

    def _compare(self, opened: Opened, request: Request, progress: Progress) -> "Comparison":
        from gsjepa.forecast.rollout import Forecast

        key, encoded = (opened, request.model, request.at), self._encoded
        if encoded is None or encoded[0] != key:
            encoded = self._encoded = None  # frees the old history first
            model, tracker = request.model.load(), opened.tracker
            encoded = self._encoded = (
                key,
                Forecast(model, opened.scene, request.at, tracker=tracker, progress=progress),
            )
        comparison = encoded[1].along(request.partition, progress)
        # Figures are computed when they are first read, which must not be on the GUI thread.
        for done, step in enumerate(comparison.steps):
            progress("Scoring", done, len(comparison.steps))
            _ = step.fde, step.se3_disagreement, step.se3_angle, step.se3_shift
        return comparison
