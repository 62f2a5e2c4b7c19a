"""Which route and which samples a step trains on. Both follow from the seed and the step alone."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from gsjepa.forecast.routes import Partition
from gsjepa.training.episodes import Episode, Scenes
from gsjepa.training.settings import Data, Settings

Sample = tuple[Episode, int, int]
"""An episode, a context frame in it, and the frames of history to show."""


def step_route(data: Data, seed: int, step: int) -> Partition:
    routes = data.routes
    if data.cycle_horizons:
        horizons = sorted(set(map(sum, routes)))
        routes = tuple(route for route in routes if sum(route) == horizons[step % len(horizons)])
    return routes[np.random.default_rng([seed, step]).integers(len(routes))]


def every_sample(scenes: Scenes, length: int) -> list[Sample]:
    return [(episode, at, length) for scene in scenes for episode in scene for at in episode.contexts]


def drawn(
    scenes: Scenes, lengths: Sequence[int], count: int, horizon: int, random: Generator
) -> list[Sample]:
    """Evenly from all scenes. Where there is room, a sample has its history and a truth at `horizon`."""
    samples = []
    chosen = random.integers(len(scenes), size=count).tolist()
    for number, length, place in zip(
        chosen, random.choice(lengths, count), random.random(count), strict=True
    ):
        episode = scenes[number][int(place * len(scenes[number]))]
        start, stop = episode.contexts.start, episode.contexts.stop
        stop = max(min(stop, len(episode.times) - horizon), start + 1)
        start = min(max(start, min(length - 1, len(episode.times) // 4)), stop - 1)
        samples.append((episode, start + int(place * (stop - start)), length))
    return samples


class Sampler:
    """The samples of process `rank`, among `processes` that each take a batch."""

    def __init__(self, scenes: Scenes, settings: Settings, rank: int, processes: int) -> None:
        self._scenes, self._settings, self._rank, self._processes = scenes, settings, rank, processes
        self._all = every_sample(scenes, settings.model.context) if settings.data.in_epochs else []

    def __call__(self, step: int, horizon: int, random: Generator) -> list[Sample]:
        settings = self._settings
        if not settings.data.in_epochs:
            return drawn(self._scenes, settings.data.lengths, settings.batch, horizon, random)
        size = settings.batch * self._processes
        epoch, number = divmod(step, -(-len(self._all) // size))
        order = np.random.default_rng([settings.seed, epoch, 0, 2]).permutation(len(self._all))
        shared = order[number * size :][:size]
        # An epoch's last batch is short, but no process may go without.
        own = shared[self._rank % len(shared) :: self._processes]
        lengths = random.choice(settings.data.lengths, len(own))
        return [(*self._all[place][:2], length) for place, length in zip(own, lengths, strict=True)]
