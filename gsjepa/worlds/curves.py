"""Random paths of many characters, for training a model that is not surprised by real motion."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

from gsjepa.worlds.animation import directions, log_uniform

Steps = Callable[[Generator, int, int, float], NDArray]
"""(random, steps, paths, tempo) -> (steps, paths, 3). Tempo is a frequency, in radians a step."""

_WARM_UP = 24


def _time(steps: int) -> NDArray:
    return np.arange(steps, dtype=float)[:, None, None]


def _drift(random: Generator, count: int) -> NDArray:
    """Often none: much motion stays where it is."""
    return random.normal(size=(count, 3)) * random.choice([0, 0, 0.5, 2])


def _smoothed(values: NDArray, length: float) -> NDArray:
    keep = np.exp(-1 / length)
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], values, axis=0)


def steady(random: Generator, steps: int, count: int, tempo: float) -> NDArray:
    """Constant velocity, or constant acceleration."""
    change = random.normal(size=(count, 3)) * tempo * random.choice([0, 0.2, 1])
    return random.normal(size=(count, 3)) + change * (_time(steps) - random.uniform(0, steps))


def smooth(random: Generator, steps: int, count: int, tempo: float) -> NDArray:
    waves = random.integers(2, 9)
    frequencies = tempo * np.abs(random.normal(size=(waves, 1, count, random.choice([1, 3]))))
    phases = random.uniform(0, 2 * np.pi, (waves, 1, count, 3))
    heights = random.normal(size=(waves, 1, count, 3)) / np.sqrt(waves)
    return (heights * np.sin(frequencies * _time(steps) + phases)).sum(0) + _drift(random, count)


def oscillating(random: Generator, steps: int, count: int, tempo: float) -> NDArray:
    """Along a line or round an ellipse, perhaps dying away, perhaps with an overtone."""
    frequency = min(2 * tempo, 2.6) * np.exp(random.normal(size=(count, 1)) * random.choice([0, 0.2]))
    phase = frequency * _time(steps) + random.uniform(0, 2 * np.pi, (count, 1))
    first, second, third = random.normal(size=(3, count, 3))
    wave = first * np.sin(phase) + second * np.cos(phase) * random.integers(2)
    wave += third * np.sin(2 * phase) * random.choice([0, 0, 0.4])
    return wave * np.exp(-_time(steps) * random.choice([0, 0, 0.05])) + _drift(random, count)


def wandering(random: Generator, steps: int, count: int, tempo: float) -> NDArray:
    """Random pushes, filtered once to three times."""
    values = random.normal(size=(steps + _WARM_UP, count, 3))
    order = random.integers(1, 4)
    for _ in range(order):
        values = _smoothed(values, 1 / (tempo * order**0.5))
    return values[_WARM_UP:] / values[_WARM_UP:].std() + _drift(random, count)


def tethered(random: Generator, steps: int, count: int, tempo: float) -> NDArray:
    """A pushed and damped spring."""
    frequency, damping = min(tempo, 2), random.uniform(0.1, 1)
    keep = np.exp(-damping * frequency)
    feedback = [1, -2 * keep * np.cos(frequency * np.sqrt(1 - damping**2)), keep**2]
    pushes = _smoothed(
        random.normal(size=(steps + _WARM_UP + 1, count, 3)), log_uniform(random, 0.1, 2).item()
    )
    return np.diff(lfilter([1], feedback, pushes, axis=0)[_WARM_UP:], axis=0)


def keyframed(random: Generator, steps: int, count: int, tempo: float) -> NDArray:
    """From pose to pose, straight or eased, with pauses."""
    spans = random.uniform(0.4, 1.6, (steps + 3, count)) * max(2 / tempo, 2.5)
    ends = np.cumsum(spans, 0) - spans[0] - random.uniform(size=count) * spans[1]
    moves = random.normal(size=(steps + 4, count, 3))
    moves = np.diff(moves, axis=0) if random.random() < 0.6 else moves[1:]
    moves *= random.random((steps + 3, count, 1)) > random.choice([0, 0.4])
    done = np.clip((_time(steps + 1) - ends) / spans + 1, 0, 1)
    if random.random() < 0.6:
        done = done**2 * (3 - 2 * done)
    return np.diff(np.einsum("tkn,knc->tnc", done, moves), axis=0)


def jerky(random: Generator, steps: int, count: int, tempo: float) -> NDArray:
    """Leaps of very unequal size, much of each undone by the next."""
    sizes = np.exp(
        _smoothed(random.normal(size=(steps + 1, random.choice([1, count]), 1)), 1) * random.uniform(0, 1)
    )
    leaps = _smoothed(random.normal(size=(steps + 1, count, 3)), 0.3 / tempo) * sizes
    return leaps[1:] - random.uniform(0, 0.8) * leaps[:-1]


def stopping(random: Generator, steps: int, count: int, tempo: float) -> NDArray:
    """Slowed by friction or by drag, and then at rest."""
    left = 1 - _time(steps) / (random.uniform(0.3, 1.2, (count, 1)) * steps)
    return random.normal(size=(count, 3)) * np.maximum(left, 0) ** random.choice([0.3, 1, 1, 3])


def bouncing(random: Generator, steps: int, count: int, tempo: float) -> NDArray:
    """Thrown under gravity onto a floor."""
    up, gravity = directions(random), np.clip(tempo, 0.1, 1)
    restitution, grip = random.uniform(0, 0.9), random.uniform(0, 0.5)
    height, rise = random.uniform(0, 3 / gravity, count), random.normal(size=count)
    glide = np.cross(random.normal(size=(count, 3)), up)
    moves = np.empty((steps, count, 3))
    for step in range(steps):
        later = height + rise - gravity / 2
        landed = later < 0
        later = np.where(landed, -restitution * later * (rise < -gravity / 2), later)
        moves[step] = glide + (later - height)[:, None] * up
        height, rise = later, np.where(landed, -restitution * rise, rise - gravity)
        glide = np.where(landed[:, None], glide * (1 - grip), glide)
    return moves


KINDS: dict[Steps, float] = {
    steady: 1,
    smooth: 3,
    oscillating: 2,
    wandering: 3,
    tethered: 2.5,
    keyframed: 2,
    jerky: 2.5,
    stopping: 1.5,
    bouncing: 1.5,
}
"""Each kind, and how often it is drawn."""


def random_kind(random: Generator) -> Steps:
    weights = np.array(list(KINDS.values()))
    return list(KINDS)[random.choice(len(KINDS), p=weights / weights.sum())]
