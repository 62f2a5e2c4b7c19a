"""Sequences with known lineage, made from any capture: parts move, rows jitter, split, merge, die and appear."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from gsjepa.errors import InputError
from gsjepa.geometry.rotations import normalize_quat, quat_multiply, quat_to_matrix, rotate, rotvec_to_quat
from gsjepa.matching.arrays import Floats, Rows, array
from gsjepa.matching.scores import PARENTS
from gsjepa.scene import Gaussians, Trajectory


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
    if len(kept) < max(changes.parts, 8):
        raise InputError(
            f"The capture has {len(kept)} usable Gaussians; give at least {max(changes.parts, 8)}."
        )
    means, count = array(kept.means).astype(np.float64) * changes.units, len(kept)
    spacing = float(np.median(KDTree(means).query(means[:: max(count // 5000, 1)], [2])[0]))
    parts = KDTree(means[draw.choice(count, changes.parts, replace=False)]).query(means)[1]
    orphans = {name: np.full(count, -1) for name in PARENTS}
    scales = kept.scales.abs().double() * changes.units
    state = Gaussians(
        means, kept.quats, scales, kept.opacities, kept.colors, np.arange(count), parts, extras=orphans
    )
    pivots = np.stack([np.median(means[parts == part], 0) for part in parts[np.unique(parts, True)[1]]])
    pivots = pivots[np.searchsorted(np.unique(parts), np.arange(changes.parts)).clip(max=len(pivots) - 1)]
    shifts, turns = (
        _directions(draw, changes.parts) * size for size in (changes.travel * spacing, changes.turn)
    )
    shifts[0] = turns[0] = 0

    due = draw.integers(1, max(frames, 2), count) * (draw.random(count) < changes.births * (frames - 1))
    present, waiting, due = state[due == 0], state[due > 0], due[due > 0]
    made, next_id = [present], count
    for frame in range(1, frames):
        present, waiting = (
            _move(rows, pivots + (frame - 1) * shifts, shifts, turns) for rows in (present, waiting)
        )
        present = _edit(present, changes, next_id, draw)
        next_id = max(next_id, int(array(_ids(present)).max()) + 1)
        present = _jitter(joined(present, waiting[due == frame]), changes, spacing, draw)
        made.append(present)
    shuffled = [frame[draw.permutation(len(frame))] for frame in made]
    return Trajectory(
        [frame.replace(means=frame.means.float()) for frame in shuffled], name="a densified capture"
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


def _directions(draw: np.random.Generator, count: int) -> Floats:
    vectors = draw.normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True) * draw.uniform(0.7, 1.3, (count, 1))


def _ids(state: Gaussians) -> torch.Tensor:
    return state.columns()["ids"]


def _parts(state: Gaussians) -> Rows:
    return array(state.columns()["groups"])


def _turned(state: Gaussians, rotvecs: Floats) -> torch.Tensor:
    return quat_multiply(rotvec_to_quat(torch.from_numpy(rotvecs)), normalize_quat(state.quats))


def _move(state: Gaussians, pivots: Floats, shifts: Floats, turns: Floats) -> Gaussians:
    parts = _parts(state)
    matrices = Rotation.from_rotvec(turns).as_matrix()[parts]
    means = np.einsum("nij,nj->ni", matrices, array(state.means) - pivots[parts]) + (pivots + shifts)[parts]
    return state.replace(means=means, quats=_turned(state, turns[parts]))


def _jitter(state: Gaussians, changes: Changes, spacing: float, draw: np.random.Generator) -> Gaussians:
    def noise(size: float, *shape: int) -> torch.Tensor:
        return torch.from_numpy(draw.normal(0, size, (len(state), *shape)))

    sizes = state.scales.norm(dim=1, keepdim=True)
    reach = (sizes / sizes.median()).clamp(max=5) if changes.noise_follows_size else 1
    return state.replace(
        means=state.means + reach * noise(changes.position_noise * spacing, 3),
        quats=_turned(state, array(noise(changes.attribute_noise, 3))),
        scales=state.scales * noise(changes.attribute_noise, 3).exp(),
        opacities=(state.opacities.logit(1e-4) + noise(3 * changes.attribute_noise)).sigmoid(),
        colors=state.colors + noise(changes.attribute_noise / 3, 3),
    )


def _edit(state: Gaussians, changes: Changes, next_id: int, draw: np.random.Generator) -> Gaussians:
    rates = np.array([changes.splits, changes.merges / 2, changes.deaths])
    counts = np.round(rates * len(state)).astype(int)
    parents, first, dying, _ = np.split(draw.permutation(len(state)), np.cumsum(counts))
    means = array(state.means)
    second = KDTree(means).query(means[first], [2])[1][:, 0] if len(first) else first
    uses = np.bincount(np.concatenate([parents, first, dying, second]), minlength=len(state))
    pairs = (uses[first] == 1) & (uses[second] == 1) & (_parts(state)[first] == _parts(state)[second])
    first, second = first[pairs], second[pairs]

    children = split(state[parents.repeat(changes.children)], changes.split_factor, draw)
    new = joined(children, merge(state[first], state[second], changes.merge_by_opacity))
    gone = np.isin(np.arange(len(state)), np.concatenate([parents, first, second, dying]))
    return joined(state[~gone], new.replace(ids=next_id + np.arange(len(new))))


def split(parents: Gaussians, factor: float, draw: np.random.Generator) -> Gaussians:
    """One child of each row, as 3DGS makes it: drawn from the parent, and smaller."""
    offsets = rotate(
        quat_to_matrix(parents.quats), parents.scales * torch.from_numpy(draw.normal(size=(len(parents), 3)))
    )
    lineage = dict(zip(PARENTS, (_ids(parents), np.full(len(parents), -1)), strict=True))
    return parents.replace(means=parents.means + offsets, scales=parents.scales / factor, extras=lineage)


def merge(first: Gaussians, second: Gaussians, by_opacity: bool = False) -> Gaussians:
    """Row by row, the Gaussian that has the moments of the two."""
    weights = [
        side.opacities + 1e-6 if by_opacity else torch.ones_like(side.opacities) for side in (first, second)
    ]
    share = (weights[1] / (weights[0] + weights[1]))[:, None]
    step = second.means - first.means
    spread = (share * (1 - share))[..., None] * step[:, :, None] * step[:, None, :]
    return Gaussians.from_covars(
        first.means + share * step,
        first.covars.lerp(second.covars, share[..., None]) + spread,
        opacities=first.opacities.maximum(second.opacities),
        colors=first.colors.lerp(second.colors, share),
        features=None
        if first.features is None or second.features is None
        else first.features.lerp(second.features, share),
        ids=first.ids,
        groups=first.groups,
        extras=dict(zip(PARENTS, (_ids(first), _ids(second)), strict=True)),
    )


def joined(first: Gaussians, second: Gaussians) -> Gaussians:
    others = second.columns()
    columns = {name: torch.cat([values, others[name]]) for name, values in first.columns().items()}
    extras = {name: torch.cat([values, second.extras[name]]) for name, values in first.extras.items()}
    return first.replace(**columns, extras=extras)
