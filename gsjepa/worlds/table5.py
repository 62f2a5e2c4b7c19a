"""The paper's controlled worlds (Table 5, eqs. 64 and 65), for any number of groups and Gaussians."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gsjepa.errors import InputError
from gsjepa.scene import Trajectory
from gsjepa.worlds.animation import animated, directions, log_uniform, orientations, rotations


@dataclass(frozen=True)
class Table5:
    scene: Trajectory
    poses: NDArray  # (T, M, 4, 4): the R and d of eq. 64


def table5(
    seed: int | np.random.Generator = 0,
    groups: int = 3,
    per_group: int = 6,
    frames: int = 24,
    noise: float = 0,
    stretch: Literal["world", "own"] = "world",
) -> Table5:
    """Groups rotate about the origin. In half of the scenes one is static, though its Gaussians still wobble.

    `noise` is the standard deviation added to each coordinate of each centre. Gaussians `stretch` along the
    world's axes, as eq. 65 has it, or along their own.
    """
    if min(groups, per_group, frames) < 1:
        raise InputError("A world needs at least one group, one Gaussian a group and one frame.")
    random = np.random.default_rng(seed)
    poses = _poses(random, groups, frames)
    count, group = groups * per_group, np.arange(groups).repeat(per_group)
    rest = random.uniform(-1, 1, (groups, 3))[group] + random.normal(0, 0.16, (count, 3))
    shapes = orientations(random, count), random.uniform(0.04, 0.10, (count, 1, 3))
    reach = random.uniform(0, 0.035, (count, 1)) * directions(random, count)
    swell = random.uniform(0, 0.06, (count, 3))
    # The paper gives the deformation no frequency of its own.
    frequency = random.uniform(0.10, 0.35, (count, 1))
    reach_phase, swell_phase = (random.uniform(0, 2 * np.pi, (count, axes)) for axes in (1, 3))
    colors = random.uniform(0.15, 0.95, (groups, 3))[group] + random.uniform(-0.1, 0.05, (count, 1))
    noise_seed = random.integers(2**63)

    def geometry(times: NDArray) -> tuple[NDArray, NDArray]:
        phase = frequency * times[:, None, None]
        pose = poses[times][:, group]
        rotation = pose[..., :3, :3]
        means = (rotation @ rest[..., None])[..., 0] + pose[..., :3, 3] + reach * np.sin(phase + reach_phase)
        if noise:
            means += np.random.default_rng([noise_seed, times[0]]).normal(0, noise, means.shape)
        factors = np.exp(swell * np.sin(phase + swell_phase))
        return means, rotation @ (
            shapes[0] * shapes[1] * np.expand_dims(factors, -1 if stretch == "world" else -2)
        )

    return Table5(animated(geometry, frames, group, "Table 5 world", colors=colors), poses)


def _poses(random: np.random.Generator, groups: int, frames: int) -> NDArray:
    time = np.arange(frames)[:, None, None]

    def spread(limit: float, axes: int) -> NDArray:
        return random.uniform(-limit, limit, (groups, axes))

    angle = spread(0.045, 1) * time + spread(0.002, 1) * time**2 / 2
    phase = random.uniform(0, 2 * np.pi, (groups, 3))
    sway = np.sin(random.uniform(0.08, 0.18, (groups, 1)) * time + phase) - np.sin(phase)
    poses = np.tile(np.eye(4), (frames, groups, 1, 1))
    poses[..., :3, :3] = rotations(angle * directions(random, groups))
    poses[..., :3, 3] = spread(0.035, 3) * time + spread(0.0015, 3) * time**2 / 2
    poses[..., :3, 3] += random.uniform(0, 0.08, (groups, 3)) * sway
    if random.random() < 0.5 and groups > 1:
        poses[:, random.integers(groups)] = np.eye(4)
    return poses


def paper_world(seed: int | np.random.Generator = 0) -> Trajectory:
    """Exactly the paper's settings."""
    return table5(seed).scene


def varied_world(seed: int | np.random.Generator = 0) -> Trajectory:
    """The same motion, with other counts, either way of stretching, and often noise."""
    random = np.random.default_rng(seed)
    noise = log_uniform(random, 1e-4, 1e-2).item() * (random.random() < 0.6)
    per_group = int(random.choice([3, 6, 6, 6, 12, 50]))
    stretch: Literal["world", "own"] = "own" if random.random() < 0.7 else "world"
    return table5(random, int(random.integers(1, 7)), per_group, 32, noise, stretch).scene


def refining_world(seed: int | np.random.Generator = 0) -> Trajectory:
    """As an optimiser would keep it: shuffled, with a split and a merge a frame, and their true lineage."""
    from gsjepa.worlds.densify import Changes, densify_sequence  # the other worlds need not wait for numba

    random = np.random.default_rng(seed)
    changes = Changes(splits=0.03, merges=0.06, deaths=0, births=0, position_noise=0, attribute_noise=0)
    return densify_sequence(table5(random, 3, 12).scene, changes, int(random.integers(2**63)))
