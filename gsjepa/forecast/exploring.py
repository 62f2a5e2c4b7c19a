"""A forecast for trying one route after another: what two routes share is computed once."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cached_property, partial

import torch
from torch import Tensor

from gsjepa.forecast.comparison import Comparison, Endpoint
from gsjepa.forecast.protocol import Step
from gsjepa.forecast.rollout import Forecast
from gsjepa.forecast.routes import Partition, checked_partition
from gsjepa.progress import Progress, silent
from gsjepa.tracking.tracker import _Recent

_MEMORY = 300_000_000  # bytes, counting each thing that is kept as one frame
_KEPT = (4, 128)  # the fewest and the most of them

_Leg = tuple[Partition, Step, Tensor | None]  # a route so far, its last step, and its motion (eq. 40)


class Exploration(Forecast):
    """It keeps its latest jumps, beginnings of routes and endpoints."""

    def along(self, partition: Iterable[int], progress: Progress = silent) -> Comparison:
        route = checked_partition(partition)
        return self._joined(route, [self._end(leg, progress) for leg in self._legs(route, progress)])

    def to_end(self, partition: Iterable[int], progress: Progress = silent) -> Comparison:
        """With the last endpoint alone in its `steps`, which saves a direct jump and a score at each cut."""
        route = checked_partition(partition)
        legs = (leg for leg in self._legs(route, progress) if len(leg[0]) == len(route))
        return self._joined(route, [self._end(next(legs), progress)])

    @cached_property
    def _recent(self) -> _Recent:
        return _Recent(min(max(_MEMORY // self.source.nbytes, _KEPT[0]), _KEPT[1]))

    def _legs(self, route: Partition, progress: Progress) -> Iterator[_Leg]:
        step = self._start
        motion: Tensor | None = torch.eye(4, dtype=torch.float64).expand(len(self.groups), 4, 4)
        for done, steps in enumerate(route):
            progress("Forecasting", done, len(route))
            step = self._recent.get(route[: done + 1], partial(self._advance, step, sum(route[:done]), steps))
            segment = self._stated_motion(step)
            motion = None if segment is None or motion is None else segment @ motion
            yield route[: done + 1], step, motion

    def _end(self, leg: _Leg, progress: Progress) -> Endpoint:
        route, composed, motion = leg

        def scored() -> Endpoint:
            _, direct, _ = leg if len(route) == 1 else next(self._legs((sum(route),), progress))
            return self._endpoint(sum(route), direct, composed, motion, progress)

        return self._recent.get(("end", route), scored)

    def _joined(self, route: Partition, ends: list[Endpoint]) -> Comparison:
        last = {field.name: getattr(ends[-1], field.name) for field in fields(Endpoint)}
        return Comparison(**last, at=self._at, partition=route, source=self.source, steps=tuple(ends))
