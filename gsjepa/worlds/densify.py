"""Known lineage from any capture: parts move, and rows jitter, split, merge, die and appear."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial import KDTree

from gsjepa.errors import InputError
from gsjepa.geometry.rotations import (
    normalize_quat,
    quat_multiply,
    quat_to_matrix,
    rotate,
    rotvec_to_quat,
)
from gsjepa.geometry.spd import floor_scales
from gsjepa.matching.arrays import Floats, Rows, spread_over
from gsjepa.matching.identity import PARENTS
from gsjepa.scene import Gaussians, Trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.worlds.animation import directions
from gsjepa.worlds.row_edits import joined, merge, split

_ANCESTOR = "ancestor"


@dataclass(frozen=True)
class Changes:
    """What happens from one frame to the next. Lengths are in median distances to the nearest neighbour."""

    splits: float = 0.02  # the share of rows that split
    merges: float = 0.02  # the share that merge with a neighbour
    deaths: float = 0.02
    births: float = 0.02
    children: int = 2
    split_factor: float = 1.6  # how much smaller a child is
    merge_by_opacity: bool = False  # else parents weigh the same
    position_noise: float = 0.05
    noise_follows_size: bool = False  # else it is the same for every row
    attribute_noise: float = 0.03  # on log-scales, radians and logits, and a third of it on colours
    parts: int = 5  # the first stays still
    travel: float = 3.0
    turn: float = 0.05  # radians
    units: float = 1.0  # multiplies every length

    @classmethod
    def random(cls, seed: int) -> "Changes":
        """Every setting drawn from a wide range."""
        draw = np.random.default_rng(seed)

        def around(low: float, high: float) -> float:
            return float(np.exp(draw.uniform(np.log(low), np.log(high))))

        splits, merges, deaths, births = draw.uniform(0.01, 0.04, 4).tolist()
        return cls(
            splits=splits,
            merges=merges,
            deaths=deaths,
            births=births,
            children=int(draw.choice([2, 2, 3])),
            split_factor=around(1.25, 2.5),
            merge_by_opacity=bool(draw.integers(2)),
            position_noise=around(0.02, 0.2),
            noise_follows_size=bool(draw.integers(2)),
            attribute_noise=around(0.01, 0.08),
            parts=int(draw.integers(3, 9)),
            travel=around(2, 8),
            turn=around(0.02, 0.2),
            units=around(1e-3, 1e3),
        )

    def without_events(self) -> "Changes":
        return replace(self, splits=0, merges=0, deaths=0, births=0)


def densify(capture: Gaussians, changes: Changes | None = None, frames: int = 2, seed: int = 0) -> Trajectory:
    """Shuffled frames that carry the truth: ids, parts as groups, and the extras `parent_a` and `parent_b`.

    Births are rows of the capture that are withheld until then. `hide` removes the truth.
    """
    changes, draw = changes or Changes(), np.random.default_rng(seed)
    kept = capture[capture.active].to("cpu")
    if len(kept) < max(changes.parts, 2):
        raise InputError(
            f"The capture has {len(kept)} usable Gaussians; give at least {max(changes.parts, 2)}."
        )
    state = _start(
        kept.replace(means=kept.means.double() * changes.units, scales=kept.scales * changes.units)
    )
    means = as_numpy(state.means)
    pivots = means[draw.choice(len(means), changes.parts, replace=False)]
    state = state.replace(groups=KDTree(pivots).query(means)[1])
    sizes = changes.travel * _spacing(state), changes.turn
    shifts, turns = (_directions(draw, changes.parts) * size for size in sizes)
    shifts[0] = turns[0] = 0

    def move(rows: Gaussians, frame: int) -> Gaussians:
        parts = _parts(rows)
        centres = (pivots + (frame - 1) * shifts)[parts]
        return _moved(rows, centres, centres + shifts[parts], rotvec_to_quat(torch.from_numpy(turns[parts])))

    return Trajectory(_unfold(state, move, changes, frames, draw), name="a densified capture")


def densify_sequence(scene: Trajectory, changes: Changes | None = None, seed: int = 0) -> Trajectory:
    """As `densify`, for a scene whose rows are valid identities and that has motion of its own.

    A row made by an event follows its first ancestor. By default nothing jitters.
    """
    changes = changes or Changes(position_noise=0, attribute_noise=0)
    frames = [frame.replace(means=frame.means.double()) for frame in scene]

    def move(rows: Gaussians, frame: int) -> Gaussians:
        before, after = (frames[index][rows.extras[_ANCESTOR]] for index in (frame - 1, frame))
        # Through the covariances, since a scene's quaternions may swap or flip their axes between frames.
        carry = _power(after, 1) @ _power(before, -1)
        moved = Gaussians.from_covars(
            after.means + rotate(carry, rows.means - before.means), carry @ rows.covars @ carry.mT
        )
        return rows.replace(means=moved.means, quats=moved.quats, scales=moved.scales)

    return scene.with_frames(
        _unfold(_start(frames[0]), move, changes, len(scene), np.random.default_rng(seed))
    )


def hide(state: Gaussians, attributes: bool = False) -> Gaussians:
    """Without ids, groups or lineage, and with `attributes` also without anything but the means."""
    if not attributes:
        return state.replace(ids=None, groups=None, extras={})
    size = state.scales[state.valid].median().expand(len(state), 3)
    return Gaussians(state.means, torch.eye(4)[0].expand(len(state), 4), size)


def crop(capture: Gaussians, count: int, seed: int = 0) -> Gaussians:
    """The `count` rows nearest to one of them: a smaller scene at the capture's own density."""
    kept = capture[capture.valid]
    centre = kept.means[np.random.default_rng(seed).integers(len(kept))]
    return kept[(kept.means - centre).square().sum(1).argsort()[:count]]


def _start(state: Gaussians) -> Gaussians:
    rows = np.arange(len(state))
    return state.replace(
        scales=state.scales.abs(),
        ids=rows,
        groups=0 * rows if state.groups is None else state.groups,
        sh=None,
        existence=None,
        extras={_ANCESTOR: rows, **{name: np.full(len(rows), -1) for name in PARENTS}},
    )


def _spacing(state: Gaussians) -> float:
    means = as_numpy(state.means)
    return float(np.median(KDTree(means).query(means[spread_over(len(means), 5000)], [2])[0]))


def _unfold(
    state: Gaussians,
    move: Callable[[Gaussians, int], Gaussians],
    changes: Changes,
    frames: int,
    draw: np.random.Generator,
) -> list[Gaussians]:
    withheld = draw.random(len(state)) < min(changes.births * (frames - 1), 0.5)
    due = draw.integers(1, max(frames, 2), withheld.sum())
    present, waiting, next_id, spacing = state[~withheld], state[withheld], len(state), _spacing(state)
    made = [present]
    for frame in range(1, frames):
        present, waiting = _edit(move(present, frame), changes, next_id, draw), move(waiting, frame)
        next_id = int(as_numpy(present.columns()["ids"]).max(initial=next_id - 1)) + 1
        present = _jitter(joined(present, waiting[due == frame]), changes, spacing, draw)
        made.append(present)
    shuffled = [frame[draw.permutation(len(frame))] for frame in made]
    return [
        frame.replace(means=frame.means.float(), extras={name: frame.extras[name] for name in PARENTS})
        for frame in shuffled
    ]


def _directions(draw: np.random.Generator, count: int) -> Floats:
    return directions(draw, count) * draw.uniform(0.7, 1.3, (count, 1))


def _parts(state: Gaussians) -> Rows:
    return as_numpy(state.columns()["groups"])


def _moved(state: Gaussians, pivots: Floats, ends: Floats, turns: torch.Tensor) -> Gaussians:
    """Each row turned about its pivot, which goes to its end."""
    means = rotate(quat_to_matrix(turns), state.means - torch.from_numpy(pivots)) + torch.from_numpy(ends)
    return state.replace(means=means, quats=quat_multiply(turns, normalize_quat(state.quats)))


def _power(state: Gaussians, exponent: int) -> torch.Tensor:
    """(N, 3, 3) a power of the covariances' symmetric square roots."""
    axes = quat_to_matrix(state.quats)
    return (axes * floor_scales(state.scales)[:, None] ** exponent) @ axes.mT


def _jitter(state: Gaussians, changes: Changes, spacing: float, draw: np.random.Generator) -> Gaussians:
    def noise(size: float, *shape: int) -> torch.Tensor:
        return torch.from_numpy(draw.normal(0, size, (len(state), *shape)))

    sizes = state.scales.norm(dim=1, keepdim=True)
    reach = (sizes / sizes.median()).clamp(max=5) if changes.noise_follows_size else 1
    return state.replace(
        means=state.means + reach * noise(changes.position_noise * spacing, 3),
        quats=quat_multiply(rotvec_to_quat(noise(changes.attribute_noise, 3)), state.quats),
        scales=state.scales * noise(changes.attribute_noise, 3).exp(),
        opacities=(state.opacities.logit(1e-4) + noise(3 * changes.attribute_noise)).sigmoid(),
        colors=state.colors + noise(changes.attribute_noise / 3, 3),
    )


def _edit(state: Gaussians, changes: Changes, next_id: int, draw: np.random.Generator) -> Gaussians:
    rates = np.array([changes.splits, changes.merges / 2, changes.deaths])
    counts = (rates * len(state) + draw.random(3)).astype(int)
    parents, first, dying, _ = np.split(draw.permutation(len(state)), np.cumsum(counts))
    means = as_numpy(state.means)
    second = KDTree(means).query(means[first], [2])[1][:, 0].clip(max=len(state) - 1)
    uses = np.bincount(np.concatenate([parents, first, dying, second]), minlength=len(state))
    pairs = (uses[first] == 1) & (uses[second] == 1) & (_parts(state)[first] == _parts(state)[second])
    first, second = first[pairs], second[pairs]

    children = split(state[parents.repeat(changes.children)], changes.split_factor, draw)
    new = joined(children, merge(state[first], state[second], changes.merge_by_opacity))
    gone = np.isin(np.arange(len(state)), np.concatenate([parents, first, second, dying]))
    return joined(state[~gone], new.replace(ids=next_id + np.arange(len(new))))
