"""Forecasts that another program saved, scored and compared as a model's are."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from gsjepa.errors import InputError
from gsjepa.forecast.alignment import in_rows_of
from gsjepa.forecast.comparison import ROUTES, Comparison, Endpoint, Route
from gsjepa.forecast.protocol import Step
from gsjepa.forecast.rollout import Forecast
from gsjepa.forecast.route_sets import cuts_of, through
from gsjepa.forecast.routes import MAX_SEGMENTS, Partition, checked_partition, format_partition
from gsjepa.progress import Progress, silent
from gsjepa.scene import Gaussians, Trajectory
from gsjepa.tracking import Tracker
from gsjepa.tracking.paths import known_means

_MOST_CONTEXT = 16


@dataclass(frozen=True, eq=False, repr=False)
class SavedComparison(Comparison):
    """Its `steps` are the cuts that both files have. A route that was not saved repeats the other."""

    routes: tuple[Route, ...]  # those that were saved
    remarks: tuple[str, ...]  # on how the files were read


def routes_of(comparison: Endpoint) -> tuple[Route, ...]:
    return comparison.routes if isinstance(comparison, SavedComparison) else ROUTES


def remarks_on(comparison: Comparison) -> tuple[str, ...]:
    return comparison.remarks if isinstance(comparison, SavedComparison) else ()


def compare_saved(
    scene: Trajectory,
    at: int,
    direct: Trajectory | None = None,
    composed: Trajectory | None = None,
    partition: Iterable[int] | None = None,
    *,
    tracker: Tracker | None = None,
    progress: Progress = silent,
) -> SavedComparison:
    """Each forecast holds the route's end alone, each of its cuts, each frame after `at`, or the whole scene.

    With no `partition`, the frames are those of their times, or else those after `at`. Rows that are not
    the context frame's are matched.
    """
    saved = {
        route: frames for route, frames in zip(ROUTES, (direct, composed), strict=True) if frames is not None
    }
    if not saved or not all(map(len, saved.values())):
        raise InputError("There is no saved forecast; give a direct one, a composed one or both.")
    tracker, remarks = tracker or Tracker(scene), []
    source = tracker.history(at, 1, progress)[-1]
    for name, frames in saved.items():
        if len(frames) != len(scene) and (known := _context_frames(frames, source, at)):
            saved[name] = frames[known:]
            remarks.append(
                f"Frame {known - 1} of {frames.name} is the context frame, so the forecast follows it."
            )
    if partition is None and (timed := max((_horizons(each, scene, at) for each in saved.values()), key=len)):
        partition = through(timed)
    if partition is None:
        longest = max(_ahead(frames, scene, at) for frames in saved.values())
        partition = (1,) * longest
        span = f"frame {at + 1}" if longest == 1 else f"frames {at + 1} to {at + longest}"
        remarks.append(f"The saved forecast is taken to be of {span}; --partition sets others.")
    route = checked_partition(partition)
    places = {name: _places(frames, scene, at, route) for name, frames in saved.items()}
    cuts = [cut for cut in cuts_of(route) if all(cut in known for known in places.values())]
    steps = {}
    for name, frames in saved.items():
        # Through every saved frame on the way, since near frames match better than far ones.
        horizons = [horizon for horizon in sorted(places[name]) if horizon <= cuts[-1]]
        chain, aligned = Tracker(Trajectory([scene[at], *(frames[places[name][h]] for h in horizons)])), {}
        for cut in cuts:
            if (match := chain.match(0, horizons.index(cut) + 1, progress)) is None:
                raise InputError(
                    f"{frames.name} cannot be matched to frame {at} of {scene.name}. Check that it is a "
                    "forecast of this scene from this frame, or save it with ids or in that frame's rows."
                )
            aligned[cut], lost = in_rows_of(source, match)
        if lost:
            remarks.append(
                f"{frames.name} lacks {lost:,} Gaussians; each is scored as moving with its neighbour."
            )
        replay = Forecast(_Replay(frames.name, aligned), scene, at, tracker=tracker, progress=progress)
        steps[name] = replay.along(through(cuts), progress).steps
    first, second = (steps.get(name) or next(iter(steps.values())) for name in ROUTES)
    ends = [
        replace(one, composed=other.composed, composed_motion=other.composed_motion)
        for one, other in zip(first, second, strict=True)
    ]
    return SavedComparison.of(ends, at, route, source, routes=tuple(saved), remarks=tuple(remarks))


@dataclass(frozen=True)
class _Replay:
    """A forecaster whose state is its horizon."""

    name: str
    frames: Mapping[int, Gaussians]
    context: int = 1
    read_only = True

    def encode(self, history: Trajectory) -> int:
        return 0

    def advance(self, state: int, source: Gaussians, steps: int) -> Step:
        return Step(state + steps, self.frames[state + steps])


def _context_frames(frames: Trajectory, source: Gaussians, at: int) -> int:
    """How many frames a rollout that was saved with its context has before the first forecast."""
    centres = np.sort(known_means(source), axis=0)  # since the rows may come in another order

    def is_source(frame: Gaussians) -> bool:
        if len(frame) != len(source):
            return False
        return np.allclose(np.sort(known_means(frame), axis=0), centres, rtol=2e-7, atol=0, equal_nan=True)

    for place in range(min(len(frames) - 1, at + 1, _MOST_CONTEXT)):
        if is_source(frames[place]):
            # A forecast that nothing moves repeats the context frame too.
            return 0 if is_source(frames[place + 1]) else place + 1
    return 0


def _horizons(frames: Trajectory, scene: Trajectory, at: int) -> list[int]:
    """Where the saved times say that the frames lie. Empty unless each is a later time of the scene."""
    later = scene.times_until(len(scene) + MAX_SEGMENTS)[at + 1 :]
    same = (frames.times[:, None] - later).abs() < 1e-6 * later.diff().min()
    return (same.nonzero()[:, 1] + 1).tolist() if (same.sum(1) == 1).all() else []


def _ahead(frames: Trajectory, scene: Trajectory, at: int) -> int:
    """How many of the frames lie after the context."""
    return len(frames) - (at + 1 if len(frames) == len(scene) > at + 1 else 0)


def _places(frames: Trajectory, scene: Trajectory, at: int, route: Partition) -> dict[int, int]:
    """From a horizon to its place among `frames`."""
    count, horizon, ahead = len(frames), sum(route), _ahead(frames, scene, at)
    if count in (1, len(route)):
        return dict(zip(cuts_of(route)[-count:], range(count), strict=True))
    if ahead >= horizon:
        return {step + 1: count - ahead + step for step in range(horizon)}
    raise InputError(
        f"{frames.name} has {count} frames, which does not fit the route {format_partition(route)}. "
        f"Give the last frame alone, one for each of its {len(route)} steps, "
        f"or each of the {horizon} frames after frame {at}."
    )
