"""Table 5 worlds as a 3DGS optimiser would keep them: Gaussians split and merge, and the rows are shuffled."""

import numpy as np
import torch
from numpy.random import Generator

from gsjepa.geometry.rotations import matrix_to_quat, quat_multiply
from gsjepa.geometry.se3 import invert, transform
from gsjepa.matching.scores import PARENTS
from gsjepa.scene import Gaussians, Trajectory
from gsjepa.worlds.densify import joined, merge, split
from gsjepa.worlds.table5 import table5

_GROUPS, _PER_GROUP = 3, 12
_SPLIT_FACTOR = 1.6


def refining_world(seed: int | Generator = 0, frames: int = 24) -> Trajectory:
    """One split or one merge a frame. Ids, groups and the parents of each new row are the true ones.

    A new row rides with its group, and wobbles as its first parent would have.
    """
    random = np.random.default_rng(seed)
    world = table5(random, _GROUPS, _PER_GROUP, frames)
    poses, count = torch.from_numpy(world.poses).float(), _GROUPS * _PER_GROUP
    state = world.scene[0].replace(extras={name: np.full(count, -1) for name in PARENTS})
    carriers, made = torch.arange(count), [state]
    for frame in range(1, frames):
        motion = (poses[frame] @ invert(poses[frame - 1]))[state.groups]
        before, after = (world.scene[time].means[carriers] for time in (frame - 1, frame))
        means = transform(motion, state.means) + after - transform(motion, before)
        state = state.replace(
            means=means, quats=quat_multiply(matrix_to_quat(motion[:, :3, :3]), state.quats)
        )
        parents, children = _event(state, random)
        kept = np.delete(np.arange(len(state)), parents)
        state = joined(state[kept], children.replace(ids=count + 2 * frame + np.arange(len(children))))
        state = state.replace(means=state.means.float())
        carriers = carriers[np.r_[kept, [parents[0]] * len(children)]]
        made.append(state[random.permutation(len(state))])
    return Trajectory(made, name="refining world", up="+y")


def _event(state: Gaussians, random: Generator) -> tuple[list[int], Gaussians]:
    """The rows that go, and those that replace them."""
    row = int(random.integers(len(state)))
    groups = state.columns()["groups"]
    distances = (state.means - state.means[row]).norm(dim=1).where(groups == groups[row], torch.inf)
    distances[row] = torch.inf
    if random.random() < 0.5 or distances.min().isinf():
        return [row], split(
            state[[row, row]].replace(means=state.means[[row, row]].double()), _SPLIT_FACTOR, random
        )
    nearest = int(distances.argmin())
    return [row, nearest], merge(state[row], state[nearest])
