"""A model's metrics over many scenes, context frames and routes, beside the baselines'."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from statistics import fmean

import numpy as np

from gsjepa.errors import InputError
from gsjepa.forecast.comparison import Comparison
from gsjepa.forecast.metrics import METRICS, metrics
from gsjepa.forecast.protocol import Forecaster
from gsjepa.forecast.rollout import Forecast
from gsjepa.forecast.routes import PRIMARY_ROUTES, Partition, checked_partition
from gsjepa.progress import Progress, silent
from gsjepa.scene import Trajectory
from gsjepa.tracking import Tracker

USUAL_ROUTES = (*(PRIMARY_ROUTES[horizon] for horizon in (1, 2, 4, 8)), (2, 2, 4))

# After the paper's four frames: a Table 5 world then has the paper's samples, and all models have the same.
_FIRST_CONTEXT = 3


@dataclass(frozen=True)
class Segment:
    """Eq. 27, in the error of centres."""

    start: int  # frames after the context
    end: int
    own: float | None  # of this segment alone, forecast from the true history at its start
    accumulated: float | None  # of the composed route at its end


@dataclass(frozen=True)
class RouteScore:
    """Means over the samples that have a truth. A figure that does not exist is None."""

    route: Partition
    samples: int
    metrics: dict[str, float | None]
    segments: list[Segment]


@dataclass(frozen=True)
class Evaluation:
    routes: list[RouteScore]
    notes: list[str]  # what was left out, and why


def evaluate(
    model: Forecaster,
    scenes: Sequence[Trajectory],
    routes: Iterable[Iterable[int]] | None = None,
    *,
    at: Sequence[int] = (),
    most: int = 16,
    progress: Progress = silent,
) -> Evaluation:
    """From the frames `at`, or else from at most `most` evenly spread frames of each scene.

    A scene is scored on the routes that it is long enough for, all from the same frames.
    """
    wanted = list(USUAL_ROUTES if routes is None else dict.fromkeys(map(checked_partition, routes)))
    least = getattr(model, "min_context", min(2, model.context))
    plans = [(sorted(set(at)), wanted) if at else _plan(scene, wanted, least, most) for scene in scenes]
    samples: dict[Partition, list[RouteScore]] = defaultdict(list)
    notes: dict[int, str] = {}  # the first for each scene
    done, total = 0, sum(len(frames) for frames, _ in plans)
    for number, (scene, (frames, fitting)) in enumerate(zip(scenes, plans, strict=True)):
        scorer = _Scorer(model, scene, least)
        if not fitting or (routes is not None and fitting != wanted):
            notes[number] = f"{scene.name} has too few frames, {len(scene)}, for the longest route."
        for frame in frames:
            progress("Evaluating", done, total)
            done += 1
            if not at and not scorer.can_start(frame):
                notes.setdefault(number, f"Frame {frame} of {scene.name} has no history that can be matched.")
                continue
            for route in fitting:
                end = scorer.forecast(frame).along(route)
                if end.fde is None:
                    notes.setdefault(number, f"{scene.name}: {end.note}")
                else:
                    samples[route].append(RouteScore(route, 1, metrics(end), scorer.segments(end)))
    if not samples:
        reason = next(iter(notes.values()), "There is no scene.")
        raise InputError(f"{reason} Nothing was scored; choose other frames or routes.")
    return Evaluation([_averaged(samples[route]) for route in wanted if route in samples], [*notes.values()])


def _plan(
    scene: Trajectory, routes: list[Partition], least: int, most: int
) -> tuple[list[int], list[Partition]]:
    """The context frames, and the routes that end on a true frame from all of them."""
    first = max(min(_FIRST_CONTEXT, len(scene) - 1 - min(map(sum, routes), default=0)), least - 1, 1)
    fitting = [route for route in routes if first + sum(route) < len(scene)]
    if not fitting:
        return [], []
    last = len(scene) - 1 - max(map(sum, fitting))
    return np.linspace(first, last, min(most, last - first + 1)).round().astype(int).tolist(), fitting


class _Scorer:
    """One model on one scene. Nearby context frames share their encodings and their segments' errors."""

    def __init__(self, model: Forecaster, scene: Trajectory, least: int) -> None:
        self._tracker, self._least = Tracker(scene), least
        self.forecast = lru_cache(8)(lambda at: Forecast(model, scene, at, tracker=self._tracker))
        self._own_error = cache(self._one_segment)

    def can_start(self, at: int) -> bool:
        tracker, least = self._tracker, self._least
        return bool(tracker.scene[at].active.any()) and len(tracker.history(at, least)) == least

    def segments(self, end: Comparison) -> list[Segment]:
        segments = []
        for steps, cut in zip(end.partition, end.steps, strict=True):
            start, accumulated = cut.horizon - steps, cut.fde["composed"] if cut.fde else None
            own = self._own_error(end.at + start, steps) if start else accumulated
            segments.append(Segment(start, cut.horizon, own, accumulated))
        return segments

    def _one_segment(self, at: int, steps: int) -> float | None:
        fde = self.forecast(at).along((steps,)).fde if self.can_start(at) else None
        return fde["direct"] if fde else None


def _averaged(samples: list[RouteScore]) -> RouteScore:
    segments = [
        Segment(same[0].start, same[0].end, _mean(x.own for x in same), _mean(x.accumulated for x in same))
        for same in zip(*(sample.segments for sample in samples), strict=True)
    ]
    means = {name: _mean(sample.metrics.get(name) for sample in samples) for name in METRICS}
    return RouteScore(samples[0].route, len(samples), means, segments)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None and np.isfinite(value)]
    return fmean(known) if known else None
