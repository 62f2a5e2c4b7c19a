"""Disagreement between the routes, over many routes and along a whole sequence."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.forecast.comparison import Comparison
from gsjepa.forecast.protocol import Forecaster
from gsjepa.forecast.rollout import Forecast
from gsjepa.forecast.routes import Partition, checked_partition
from gsjepa.geometry.se3 import about, se3_distance
from gsjepa.progress import Progress, silent
from gsjepa.scene import Trajectory
from gsjepa.tracking import Tracker


@dataclass(frozen=True, eq=False)
class Sample:
    """What a sweep keeps of one comparison: none of its Gaussians."""

    at: int
    partition: Partition
    group_labels: Tensor  # (M,)
    se3_disagreement: Tensor  # (M,)

    @classmethod
    def of(cls, comparison: Comparison) -> "Sample":
        end = comparison.steps[-1]
        return cls(comparison.at, comparison.partition, end.group_labels, end.se3_disagreement)

    @cached_property
    def by_group(self) -> dict[int, float]:
        return dict(zip(self.group_labels.tolist(), self.se3_disagreement.tolist(), strict=True))

    @cached_property
    def worst(self) -> tuple[int, float]:
        """The group in which the routes differ most, and by how much."""
        place = self.se3_disagreement.argmax()
        return int(self.group_labels[place]), float(self.se3_disagreement[place])


def over_routes(
    forecast: Forecast, routes: Iterable[Iterable[int]], progress: Progress = silent
) -> list[Sample]:
    """One sample for each route from the forecast's context frame."""
    groups, samples = forecast.groups, []
    for route in map(checked_partition, routes):
        direct, composed = (about(motion, groups.centroids) for motion in forecast.motions(route, progress))
        samples.append(Sample(forecast.at, route, groups.labels, se3_distance(direct, composed)))
    return samples


def over_sequence(
    model: Forecaster,
    scene: Trajectory,
    partition: Iterable[int],
    frames: Iterable[int] | None = None,
    *,
    tracker: Tracker | None = None,
    progress: Progress = silent,
) -> list[Sample]:
    """One sample for each context frame, by default every one. Those that cannot be forecast are left out."""
    route, tracker, samples = checked_partition(partition), tracker or Tracker(scene), []
    for at in range(len(scene)) if frames is None else frames:
        try:
            samples += over_routes(
                Forecast(model, scene, at, tracker=tracker, progress=progress), [route], progress
            )
        except InputError:
            continue
    return samples
