"""Run a model along the direct and the composed route (eqs. 35 and 36)."""

import inspect
import operator
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.forecast.baselines import BASELINES, Extrapolation, usual_interval
from gsjepa.forecast.comparison import Comparison, Endpoint
from gsjepa.forecast.contract import checked_step, require_model, stated_latent, stated_motion
from gsjepa.forecast.copies import copied
from gsjepa.forecast.groups import Groups
from gsjepa.forecast.protocol import Forecaster, Step, model_name
from gsjepa.forecast.routes import Partition, checked_partition, default_context, default_partition
from gsjepa.forecast.scoring import Pairs
from gsjepa.progress import Progress, silent
from gsjepa.recent import Recent
from gsjepa.scene import Trajectory, as_trajectory
from gsjepa.tracking import Tracker
from gsjepa.tracking.paths import known_means

_MEMORY = 300_000_000  # bytes, counting each thing that is kept as one frame
_KEPT = (4, 128)  # the fewest and the most of them


class _Leg(NamedTuple):
    route: Partition  # so far
    step: Step  # its last
    motion: Tensor | None  # since the context (eq. 40), if the model stated that of every step


def compare(
    model: Forecaster,
    scene: Trajectory,
    at: int | None = None,
    partition: Iterable[int] | None = None,
    *,
    tracker: Tracker | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Forecast from frame `at` in one jump and in the steps of `partition`, and score both.

    Pass the same `tracker` to calls on one scene, and its ids and groups are found only once.
    """
    require_model(model)
    scene = as_trajectory(scene)
    at = default_context(len(scene)) if at is None else at
    route = default_partition(len(scene), at) if partition is None else checked_partition(partition)
    return Forecast(model, scene, at, tracker=tracker, progress=progress).along(route, progress)


class Forecast:
    """One model, encoded once at one context frame, to be sent along any number of routes.

    It keeps its latest jumps, beginnings of routes and endpoints, so what two routes share is computed once.
    """

    def __init__(
        self,
        model: Forecaster,
        scene: Trajectory,
        at: int,
        *,
        tracker: Tracker | None = None,
        progress: Progress = silent,
    ) -> None:
        require_model(model)
        self._model, self._scene, self.at = model, scene, operator.index(at)
        self._tracker = tracker or Tracker(scene)
        history = self._history(progress)
        self.source = history[-1]
        self.groups = Groups.of(self.source)
        self._recent = Recent(min(max(_MEMORY // self.source.nbytes, _KEPT[0]), _KEPT[1]))
        self._takes_actions = "actions" in inspect.signature(model.advance).parameters
        self._lend = (lambda value: value) if getattr(model, "read_only", False) else copied
        interval = usual_interval(scene.times[: self.at + 1])
        encode = (
            partial(model.encode, interval=interval) if isinstance(model, Extrapolation) else model.encode
        )
        progress("Forecasting", 0, 0)
        with torch.no_grad():
            self._start = Step(encode(self._lend(history[-model.context :])), self.source)
        self._baselines = {
            baseline: baseline.encode(history, interval)
            for baseline in BASELINES.values()
            if baseline.context <= len(history)
        }

    def along(self, partition: Iterable[int], progress: Progress = silent) -> Comparison:
        route = checked_partition(partition)
        ends = [self._end(leg, progress) for leg in self._legs(route, progress)]
        return Comparison.of(ends, self.at, route, self.source)

    def to_end(self, partition: Iterable[int], progress: Progress = silent) -> Comparison:
        """With the last endpoint alone in its `steps`, which saves a direct jump and a score at each cut."""
        route = checked_partition(partition)
        return Comparison.of(
            [self._end(self._last_leg(route, progress), progress)], self.at, route, self.source
        )

    def motions(self, partition: Iterable[int], progress: Progress = silent) -> tuple[Tensor, Tensor]:
        """Each group's direct and composed motion (M, 4, 4) at the route's end. No truth is read."""
        route = checked_partition(partition)
        direct, composed = self._last_leg((sum(route),), progress), self._last_leg(route, progress)
        return self._motion(direct), self._motion(composed)

    def _last_leg(self, route: Partition, progress: Progress) -> _Leg:
        return next(leg for leg in self._legs(route, progress) if leg.route == route)

    def _legs(self, route: Partition, progress: Progress) -> Iterator[_Leg]:
        step = self._start
        motion: Tensor | None = torch.eye(4, dtype=torch.float64).expand(len(self.groups), 4, 4)
        for done, steps in enumerate(route):
            progress("Forecasting", done, len(route))
            step = self._recent.get(route[: done + 1], partial(self._advance, step, sum(route[:done]), steps))
            segment = stated_motion(step, model_name(self._model), len(self.groups))
            motion = None if segment is None or motion is None else segment @ motion
            yield _Leg(route[: done + 1], step, motion)

    def _end(self, leg: _Leg, progress: Progress) -> Endpoint:
        def scored() -> Endpoint:
            # Up to the first cut the two routes are the same call.
            direct = leg if len(leg.route) == 1 else self._last_leg((sum(leg.route),), progress)
            return self._endpoint(direct, leg, progress)

        return self._recent.get(("end", leg.route), scored)

    def _history(self, progress: Progress) -> Trajectory:
        scene, at, name = self._scene, self.at, model_name(self._model)
        needed = getattr(self._model, "min_context", min(2, self._model.context))
        if len(scene) < needed:
            raise InputError(
                f"{scene.name} has {len(scene)} frame{'s' * (len(scene) != 1)}, and {name} needs "
                f"{needed} of history; open a sequence, such as a folder of frames."
            )
        if not 0 <= at < len(scene):
            raise InputError(f"{scene.name} has no frame {at}; choose a frame from 0 to {len(scene) - 1}.")
        if at + 1 < needed:
            raise InputError(
                f"Frame {at} of {scene.name} has too little history: {name} needs {needed} frames. "
                f"Forecast from frame {needed - 1} or later."
            )
        if not scene[at].active.any():
            raise InputError(f"Frame {at} of {scene.name} has no usable Gaussians; choose another frame.")
        longest = max(self._model.context, *(baseline.context for baseline in BASELINES.values()))
        history = self._tracker.history(at, longest, progress)
        if len(history) < needed:
            raise InputError(
                f"Frame {at} of {scene.name} has too little history: {name} needs {needed} frames, and frame "
                f"{at - len(history)} cannot be matched to the next. Choose another frame, or give rows ids."
            )
        return history

    @torch.no_grad()
    def _advance(self, origin: Step, offset: int, steps: int) -> Step:
        state, source, actions = self._lend((origin.state, origin.gaussians, self._actions(offset, steps)))
        step = self._model.advance(state, source, steps, **actions)
        return checked_step(step, model_name(self._model), self.source, offset + steps)

    def _actions(self, offset: int, steps: int) -> dict[str, Any]:
        """The actions of one segment (eq. 20). Past the last one recorded, there is no action."""
        actions = self._scene.actions
        if actions is None or not self._takes_actions:
            return {}
        known = actions[self.at + offset :][:steps]
        return {"actions": torch.cat([known, actions.new_zeros(steps - len(known), *actions.shape[1:])])}

    def _motion(self, leg: _Leg) -> Tensor:
        if leg.motion is not None:
            return leg.motion
        moved = known_means(leg.step.gaussians)[: len(self.source)]
        return torch.from_numpy(self.groups.fit(known_means(self.source), moved))

    def _endpoint(self, direct: _Leg, composed: _Leg, progress: Progress) -> Endpoint:
        (horizon,) = direct.route
        frame = self.at + horizon
        truth, match, pairs, note = None, None, None, None
        if frame >= len(self._scene):
            note = f"Frame {frame} is past the last frame, {len(self._scene) - 1}, so there is no truth."
        else:
            # Nothing after the context may refuse a forecast, not even a broken file.
            try:
                truth = self._scene[frame]
                match = self._tracker.match(self.at, frame, progress)
            except InputError as error:
                note = str(error)
        baseline_fde = {}
        if truth is not None and match is not None and match.plan.nnz:
            pairs = Pairs.of(match.plan, self.source, truth)
            for baseline, state in self._baselines.items():
                errors = pairs.centre_errors(baseline.advance(state, self.source, horizon).gaussians, truth)
                baseline_fde[baseline.name.replace("-", "_")] = pairs.mean(errors)
        if pairs is None or not len(pairs.mass):
            pairs, baseline_fde = None, {}
            note = note or f"Frame {frame} cannot be matched to frame {self.at}, so it has no score."
        return Endpoint(
            horizon=horizon,
            frame=frame,
            groups=self.groups,
            direct=direct.step.gaussians,
            composed=composed.step.gaussians,
            direct_motion=self._motion(direct),
            composed_motion=self._motion(composed),
            direct_latent=stated_latent(direct.step),
            composed_latent=stated_latent(composed.step),
            truth=truth,
            truth_match=match,
            pairs=pairs,
            baseline_fde=baseline_fde,
            note=note,
        )
