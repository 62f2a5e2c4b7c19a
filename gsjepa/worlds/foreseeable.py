"""Worlds whose future takes more than motion to foresee: pushes in one, births and deaths in the other."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gsjepa.scene import Gaussians, Trajectory

_BODIES = 3
_PER_BODY = 6
_GREY, _RED, _EMBER, _SPARK = (0.6, 0.6, 0.6), (0.9, 0.15, 0.1), (1.0, 0.55, 0.1), (1.0, 0.95, 0.5)


def pushed_world(seed: int | Generator = 0, frames: int = 24) -> Trajectory:
    """Three bodies coast. The action is a force on the red one, group 0, which also feels drag."""
    random = np.random.default_rng(seed)
    held = np.cumsum(random.random(frames) < 0.4)
    actions = random.normal(size=(frames + 1, 3))[held]
    steps = np.tile(random.uniform(-0.035, 0.035, (_BODIES, 3)), (frames, 1, 1))
    for frame in range(1, frames):
        steps[frame, 0] = 0.9 * steps[frame - 1, 0] + 0.01 * actions[frame - 1]
    centres = random.uniform(-1, 1, (_BODIES, 3)) + steps.cumsum(0)
    bodies = _bodies(random)
    bodies.colors[:_PER_BODY] = bodies.colors.new_tensor(_RED)
    return Trajectory(
        (_placed(bodies, each) for each in centres), actions=actions, name="pushed world", up="+y"
    )


def sparking_world(seed: int | Generator = 0, frames: int = 24) -> Trajectory:
    """Each body has an ember. When it is brightest a spark is born ahead of the body, and then fades."""
    random = np.random.default_rng(seed)
    velocities = random.uniform(-0.035, 0.035, (_BODIES, 3))
    centres = random.uniform(-1, 1, (_BODIES, 3)) + velocities * np.arange(frames)[:, None, None]
    bodies, embers = _bodies(random), np.arange(_BODIES) * _PER_BODY
    bodies.colors[embers] = bodies.colors.new_tensor(_EMBER)
    radii = bodies.means.view(_BODIES, -1).square().sum(1).div(_PER_BODY).sqrt().numpy()
    ahead = 1.5 * radii[:, None] * velocities / np.linalg.norm(velocities, axis=1, keepdims=True)
    periods = random.uniform(10, 16, _BODIES)
    lifetimes, offsets = random.uniform(4, 9, _BODIES), periods * random.random(_BODIES)

    def frame(time: int) -> Gaussians:
        cycles, ages = np.divmod(time + offsets, periods)
        lit = np.flatnonzero(ages < lifetimes)
        state = bodies[np.r_[np.arange(len(bodies)), embers[lit]]]
        means, opacities, colors, ids = (
            state.columns()[name].numpy() for name in ("means", "opacities", "colors", "ids")
        )
        opacities[embers] = 0.1 + 0.9 * ages / periods
        sparks = slice(len(bodies), None)
        means[sparks], colors[sparks], opacities[sparks] = ahead[lit], _SPARK, 1 - (ages / lifetimes)[lit]
        ids[sparks] = len(bodies) + _BODIES * cycles[lit] + lit
        return _placed(state, centres[time])

    return Trajectory(map(frame, range(frames)), name="sparking world", up="+y")


def _bodies(random: Generator) -> Gaussians:
    """Each about its own centroid."""
    count = _BODIES * _PER_BODY
    rest = random.normal(0, 0.16, (_BODIES, _PER_BODY, 3))
    return Gaussians(
        means=(rest - rest.mean(1, keepdims=True)).reshape(count, 3).astype(np.float32),
        quats=random.normal(size=(count, 4)),
        scales=random.uniform(0.04, 0.1, (count, 3)),
        colors=np.tile(_GREY, (count, 1)),
        ids=np.arange(count),
        groups=np.arange(_BODIES).repeat(_PER_BODY),
    )


def _placed(bodies: Gaussians, centres: NDArray) -> Gaussians:
    return bodies.replace(means=bodies.means + bodies.means.new_tensor(centres)[bodies.groups])
