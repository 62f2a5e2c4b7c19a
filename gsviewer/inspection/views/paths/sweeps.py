"""Fills in the heat map and the curve along the sequence, a forecast at a time, between requests."""

from functools import partial
from typing import TYPE_CHECKING

from psygnal import Signal

from gsjepa.errors import InputError
from gsjepa.forecast.route_sets import alternatives
from gsjepa.forecast.routes import Partition, default_context
from gsjepa.progress import Progress
from gsviewer.inspection.forecasting import Request
from gsviewer.inspection.models import Model
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.session import Session
from gsviewer.inspection.views.paths.training import has_weights

if TYPE_CHECKING:
    from gsjepa.forecast.sweeps import Sample

ROUTES, SEQUENCE = "Trying other routes", "Forecasting along the sequence"

_ANTICIPATED = 30_000  # the most Gaussians whose other routes are tried unasked; each call delays a request

Key = tuple[int, Partition]  # a context frame and a route


class Sweeps:
    changed = Signal()

    def __init__(self, session: Session) -> None:
        self.problem = ""  # why it has stopped
        self.anticipating = False  # it tries other routes in a pause, so that choosing one is quick
        self._session = session
        self._wanted: set[str] = set()
        self._samples: dict[Key, Sample | None] = {}  # None where there can be no forecast
        self._model: Model | None = None  # whose samples they are
        self._at, self._queued = 0, False
        session.forecasting.outcome.changed.connect(self._follow_outcome)
        for state in (session.forecasting.outcome, session.forecasting.request):
            state.changed.connect(self._continue_when_idle)

    def want(self, sweep: str, wanted: bool) -> None:
        """Whether somebody is looking."""
        self._wanted = self._wanted | {sweep} if wanted else self._wanted - {sweep}
        self._continue()

    def forget(self) -> None:
        """For a new scene."""
        self._samples = {}

    def resume(self) -> None:
        self.problem = ""
        self._continue()

    def keys(self, sweep: str) -> list[Key]:
        """Along the sequence, it starts where a model has its full history."""
        if not (request := self._request):
            return []
        if sweep == ROUTES:
            return [(request.at, route) for route in alternatives(request.partition)]
        length, opened = self._session.length, self._session.opened.value
        first = min(default_context(length), request.at, opened.context if opened else 0)
        return [(at, request.partition) for at in range(first, length)]

    def samples(self, sweep: str) -> "list[Sample]":
        """Those that there are so far."""
        return [sample for key in self.keys(sweep) if (sample := self._samples.get(key))]

    def missing(self, sweep: str) -> list[Key]:
        return [key for key in self.keys(sweep) if key not in self._samples]

    def require(self, sweep: str) -> None:
        """So that part of a sweep is never exported as the whole."""
        if left := len(self.missing(sweep)):
            raise InputError(
                f"{sweep} has {left} forecasts to go. {self.problem or 'Export it when it is done.'}"
            )

    @property
    def _request(self) -> Request | None:
        outcome = self._session.forecasting.outcome.value
        return outcome.request if outcome and outcome.comparison and not outcome.request.saved else None

    def _follow_outcome(self) -> None:
        outcome, self.problem = self._session.forecasting.outcome.value, ""
        if self._request and outcome and outcome.comparison:
            from gsjepa.forecast.sweeps import Sample

            if outcome.request.model is not self._model:
                self._model, self._samples = outcome.request.model, {}
            if (at := outcome.request.at) != self._at and self.anticipating and self._cheap():
                # Only the last context frame's steps are kept, so this one's routes are tried again.
                self._samples = {key: sample for key, sample in self._samples.items() if key[0] != at}
            self._at = at
            self._samples[at, outcome.request.partition] = Sample.of(outcome.comparison)

    def _continue_when_idle(self) -> None:
        if (self._wanted or self.anticipating) and not self._queued:
            self._queued = True
            self._session.jobs.when_idle(self._continue)

    def _cheap(self) -> bool:
        """Nothing is known of what a user's own model costs."""
        outcome = self._session.forecasting.outcome.value
        assert outcome and outcome.comparison
        return has_weights(outcome.request.model) and len(outcome.comparison.source) <= _ANTICIPATED

    def _continue(self) -> None:
        opened, request, self._queued = self._session.opened.value, self._request, False
        if not (opened and request) or self.problem:
            return
        sweeps = [(sweep, sweep) for sweep in (ROUTES, SEQUENCE) if sweep in self._wanted]
        for sweep, task in sweeps + [(ROUTES, "")] * (self.anticipating and self._cheap()):
            if keys := self.missing(sweep):
                # Coarse to fine, so that the whole sequence takes shape early.
                key = max(keys, key=lambda key: key[0] & -key[0])
                work = partial(self._sample, opened, request, key)
                self._session.forecasting.spare(work, partial(self._store, key), self._stop, task)
                return

    def _sample(self, opened: Opened, request: Request, key: Key, progress: Progress) -> "list[Sample]":
        from gsjepa.forecast.sweeps import over_routes, over_sequence

        def quietly(task: str, done: int, total: int) -> None:
            progress("", done, total)

        (at, route), model = key, request.model
        with model.blamed():
            if at == request.at:
                return over_routes(
                    self._session.forecasting.encoded(opened, model, at, quietly), [route], quietly
                )
            return over_sequence(
                model.load(), opened.scene, route, [at], tracker=opened.tracker, progress=quietly
            )

    def _store(self, key: Key, samples: "list[Sample]") -> None:
        self._samples[key] = samples[0] if samples else None
        self._continue()
        self.changed.emit()

    def _stop(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()
