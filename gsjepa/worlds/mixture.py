"""Worlds of free, jointed and soft bodies, each moving by some kind of `curves`, seen imperfectly."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from gsjepa.scene import Trajectory
from gsjepa.worlds.animation import animated, directions, log_uniform, orientations, rotations
from gsjepa.worlds.curves import bouncing, random_kind, stopping


def mixed_world(seed: int | Generator = 0, frames: int = 32) -> Trajectory:
    random = np.random.default_rng(seed)
    draw = _Draw(random, frames)
    bodies = int(random.choice([1, 1, 2, 3, 4, 6, 9]))
    sizes = log_uniform(random, 1, 60, bodies) if random.random() < 0.3 else random.uniform(4, 50, bodies)
    body = np.arange(bodies).repeat(np.ceil(sizes).astype(int))
    count = len(body)
    extents = 0.3 * log_uniform(random, 0.15, 1, (bodies, 3))
    rest = (orientations(random, bodies)[body] @ (random.normal(size=(count, 3)) * extents[body])[..., None])[
        ..., 0
    ]
    axes = (
        orientations(random, count) * 0.05 * log_uniform(random, random.choice([0.1, 0.4]), 1, (count, 1, 3))
    )

    places, axes = np.tile(rest, (frames, 1, 1)), np.tile(axes, (frames, 1, 1, 1))
    softness = random.choice([0, 0, 0.1, 0.3, 1, 2]) * draw.speed
    if softness:
        places, axes = _deformed(draw, places, axes, softness)
    turned, centres = _body_poses(draw, bodies)
    if random.random() < 0.15:  # poses as a tracker estimates them
        shake = draw.speed * log_uniform(random, 0.01, 0.5)
        centres = centres + shake * random.normal(size=centres.shape)
        turned = rotations(shake * log_uniform(random, 0.3, 5) * random.normal(size=centres.shape)) @ turned
    means = (turned[:, body] @ places[..., None])[..., 0] + centres[:, body]
    axes = turned[:, body] @ axes
    if random.random() < 0.4:
        means += random.normal(size=means.shape) * draw.speed * log_uniform(random, 0.003, 0.7)
        axes = rotations(random.normal(size=means.shape) * log_uniform(random, 1e-4, 0.05)) @ axes
    return animated(
        lambda times: (means[times], axes[times]), frames, _labels(random, body, means[0]), "mixed world"
    )


class _Draw:
    """Paths for one world. They tend to share a kind, a tempo and a clock, as a real scene's parts do."""

    def __init__(self, random: Generator, frames: int) -> None:
        self.random, self.frames = random, frames
        self.kind, self.tempo = random_kind(random), log_uniform(random, 0.04, 1.1).item()
        self.speed = log_uniform(random, 0.004, 0.15).item()
        self._variety = random.choice([0, 0, 0.5])
        self._second = random.choice([0, 0, 0, 0.03, 0.15, 0.4]), random_kind(random)
        ticks = np.ones(frames - 1)
        if random.random() < 0.15:  # a shaky clock, or dropped frames
            ticks += random.normal(size=frames - 1) * log_uniform(random, 0.01, 0.25)
            ticks += (random.random(frames - 1) < 0.08) * random.integers(2)
        self._times = np.r_[0, ticks.clip(0.2).cumsum()] if ticks.std() else None

    def steps(self, count: int, turning: bool = False) -> NDArray:
        """(frames - 1, count, 3), of mean length about 1."""
        random = self.random
        length = self.frames - 1 if self._times is None else int(self._times[-1]) + 1
        kind = random_kind(random) if random.random() < self._variety else self.kind
        kind = stopping if turning and kind is bouncing else kind
        steps = _unit(kind(random, length, count, self.tempo))
        share, second = self._second
        if share:
            steps = steps + share * _unit(second(random, length, count, min(3 * self.tempo, 1.2)))
        if random.random() < 0.3:  # along one line, or about one hinge
            line = directions(random, count)
            steps = 1.5 * (steps * line).sum(-1, keepdims=True) * line
        if self._times is None:
            return steps
        return np.diff(CubicSpline(np.arange(length + 1), _path(steps))(self._times), axis=0)

    def bounded(self, count: int, speed: float, reach: float) -> NDArray:
        """(frames, count, 3) paths about zero, slowed if need be to stay within about `reach`."""
        path = _path(self.steps(count))
        path -= path.mean(0)
        return path * min(speed, reach / (np.abs(path).max() + 1e-9))


def _unit(steps: NDArray) -> NDArray:
    return steps / (np.sqrt(3 * np.square(steps).mean()) + 1e-12)


def _path(steps: NDArray) -> NDArray:
    return np.concatenate([np.zeros_like(steps[:1]), steps.cumsum(0)])


def _body_poses(draw: _Draw, bodies: int) -> tuple[NDArray, NDArray]:
    """Each body's rotation (T, M, 3, 3) and centre (T, M, 3)."""
    random = draw.random
    still = random.random((bodies, 1)) < (0.15 if bodies > 1 else 0)
    shifts = draw.steps(bodies) * draw.speed * log_uniform(random, 0.2, 1.5, (bodies, 1)) * ~still
    spin = min(draw.speed * log_uniform(random, 0.3, 8), 0.35) * (random.random() > 0.1)
    turns = rotations(
        draw.steps(bodies, turning=True) * spin * log_uniform(random, 0.3, 1.3, (bodies, 1)) * ~still
    )
    turned = np.tile(np.eye(3), (draw.frames, bodies, 1, 1))
    for frame, turn in enumerate(turns):
        turned[frame + 1] = turn @ turned[frame]
    jointed = random.random() < 0.35
    pivots = directions(random, bodies) * (0.4 if jointed else random.choice([0, 0, 0.3, 1]))
    shifts *= random.random() > 0.15 or not spin
    joints = _path(shifts) + random.uniform(-1, 1, (bodies, 3))
    for limb in range(1, bodies if jointed else 0):
        parent = random.integers(max(limb - 2, 0), limb)
        joints[:, limb] = joints[:, parent] + turned[:, parent] @ (2 * pivots[parent])
        turned[:, limb] = turned[:, parent] @ turned[:, limb]
    return turned, joints + (turned @ pivots[..., None])[..., 0]


def _deformed(draw: _Draw, places: NDArray, axes: NDArray, speed: float) -> tuple[NDArray, NDArray]:
    """Bent by a few smooth fields, or with every Gaussian on a path of its own."""
    random, count = draw.random, places.shape[1]
    if random.random() < 0.75:
        fields = int(random.integers(2, 7))
        weights = np.cos(places[0] @ random.normal(0, 4, (3, fields)) + random.uniform(0, 7, fields))
        weights *= np.sqrt(2 / fields)
    else:
        fields, weights = count, np.diag(random.uniform(0.2, 1.3, count))
    places = places + weights @ draw.bounded(fields, speed, 0.4)
    axes = rotations(weights @ draw.bounded(fields, speed * random.choice([0, 1, 3]), 1)) @ axes
    swell = np.exp(weights @ draw.bounded(fields, speed * random.choice([0, 0.5, 2]), 0.4))
    return places, axes * np.expand_dims(swell, random.choice([-1, -2]))


def _labels(random: Generator, body: NDArray, means: NDArray) -> NDArray:
    """The true bodies, or groups as a tracker or a careless user might give them."""
    chance = random.random()
    if chance < 0.7:
        return body
    if chance < 0.8:
        return body // random.choice([2, 100])
    seeds = means[random.integers(len(means), size=random.integers(2, 8))]
    return np.linalg.norm(means[:, None] - seeds, axis=-1).argmin(1)
