"""Puts the toys, their motions and their events together."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from gsjepa.geometry.rotations import matrix_to_quat, quat_to_matrix
from gsjepa.matching.identity import PARENTS
from gsjepa.scene import Gaussians, LazyFrames, Trajectory
from gsjepa.worlds.row_edits import joined
from gsjepa.worlds.toybox import events, motions, toys
from gsjepa.worlds.toybox.surfaces import orthonormal

_FRAMES = 60
_CAST = [
    (toys.floor, motions.lie_still),
    (toys.rocket, motions.fly),
    (toys.fish, motions.swim),
    (toys.die, motions.tumble),
    (toys.top, motions.spin),
    (toys.flower, motions.sway),
]
_ROCKET, _FISH, _TOP = 1, 2, 4
_SPLITS, _MERGES, _SPARKS = 3, 2, 4  # in each step
_SPARK_LIFE = 14  # frames


@dataclass(frozen=True)
class _Lives:
    """Every Gaussian that ever exists, at rest. A row's number is its id."""

    rest: Gaussians
    first: Tensor  # (N,) the first frame that has it
    stop: Tensor  # (N,) the first frame that no longer has it
    parents: Tensor  # (N, 2) ids, or -1


def demo() -> Trajectory:
    """Five toys over a still floor, with true ids and groups.

    In every step Gaussians split on the fish, merge on the top, and are born and die in the rocket's flame. A
    row that an event makes has a new id, and its parents' ids in the extras `parent_a` and `parent_b`, or -1.
    """
    lives = _plan()
    return Trajectory(LazyFrames(_FRAMES, cache(lambda frame: _frame(lives, frame))), name="demo", up="+y")


def _plan() -> _Lives:
    random = torch.Generator().manual_seed(0)
    bodies = joined(*(_grouped(build(), group) for group, (build, _) in enumerate(_CAST)))
    fish, top = (torch.where(bodies.columns()["groups"] == group)[0] for group in (_FISH, _TOP))
    steps = torch.arange(1, _FRAMES)
    split_at, merged_at = steps.repeat_interleave(_SPLITS), steps.repeat_interleave(_MERGES)
    lit_at = torch.arange(1 - _SPARK_LIFE, _FRAMES).repeat_interleave(_SPARKS)
    splitting = fish[torch.randperm(len(fish), generator=random)[: len(split_at)]]
    merging = top[events.neighbour_pairs(bodies[top], len(merged_at), random)]

    rest = joined(
        bodies,
        events.split(bodies[splitting], random),
        events.merge(bodies[merging[:, 0]], bodies[merging[:, 1]]),
        _grouped(events.sparks(len(lit_at), random), _ROCKET),
    )
    first = torch.cat([steps.new_zeros(len(bodies)), split_at.repeat_interleave(2), merged_at, lit_at])
    stop = torch.full_like(first, _FRAMES)
    stop[splitting], stop[merging], stop[-len(lit_at) :] = split_at, merged_at[:, None], lit_at + _SPARK_LIFE
    parents = torch.full((len(rest), 2), -1)
    children = len(bodies) + 2 * len(splitting)
    parents[len(bodies) : children, 0] = splitting.repeat_interleave(2)
    parents[children : children + len(merging)] = merging
    return _Lives(rest, first, stop, parents)


def _grouped(body: Gaussians, group: int) -> Gaussians:
    return body.replace(groups=torch.full((len(body),), group))


def _frame(lives: _Lives, frame: int) -> Gaussians:
    ids = torch.where((lives.first <= frame) & (frame < lives.stop))[0]
    rest = lives.rest[ids]
    # Moving the ends of each Gaussian's axes turns and stretches it with the surface that it lies on.
    axes = (quat_to_matrix(rest.quats) * rest.scales[:, None]).mT
    points = rest.means[:, None] + torch.cat([torch.zeros_like(axes[:, :1]), axes, -axes], 1)
    for group, (_, move) in enumerate(_CAST):
        rows = rest.groups == group
        points[rows] = move(points[rows].flatten(0, 1), frame).unflatten(0, (-1, 7))
    axes = (points[:, 1:4] - points[:, 4:]).mT / 2
    return rest.replace(
        means=points[:, 0].clone(),
        quats=matrix_to_quat(orthonormal(axes)),
        scales=axes.norm(dim=1),
        ids=ids,
        extras=dict(zip(PARENTS, lives.parents[ids].T.contiguous(), strict=True)),
    )
