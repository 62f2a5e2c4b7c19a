"""Scenes cut into episodes: tracks through a stretch of frames, with their motion already split up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from gsjepa.geometry.rotations import quat_to_matrix
from gsjepa.model.kinematics import kinematics
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy
from gsjepa.tracking.paths import known_means

TRACK_COLUMNS = {"means": 3, "axes": 9, "looks": 4, "mass": 1, "wobbles": 3, "strains": 6}
GROUP_COLUMNS = {"shifts": 3, "turns": 3, "centroids": 3, "orientations": 9, "radii": 1, "sizes": 1}

# Float32 keeps too few digits of a scene that lies this many of its own sizes from the origin.
_FAR = 100
# Where constant velocity is exact, errors still count against this share of the travel.
_LEAST_DIFFICULTY = 0.08
# Shuffling more rows than this would cost far more than drawing the few that are wanted.
_MANY_ROWS = 20_000


@dataclass(frozen=True)
class Tracks:
    """T frames of n tracks. Each follows a Gaussian of the context frame, a descendant, or a newborn."""

    means: NDArray  # (T, n, 3), NaN where the track is absent
    quats: NDArray  # (T, n, 4)
    scales: NDArray  # (T, n, 3)
    looks: NDArray  # (T, n, 4) opacity and colour
    mass: NDArray  # (T, n) what the plans carry from the track's origin to here; 0 where it is absent
    origins: NDArray  # (n,) the track it descends from: itself if in the context frame, -1 - k for slot k
    groups: NDArray  # (n,) labels

    @classmethod
    def of_rows(cls, frames: Sequence[Gaussians]) -> "Tracks":
        """From frames whose rows are identities, with the groups of the last."""

        def stacked(name: str) -> NDArray:
            return np.stack([as_numpy(getattr(frame, name)) for frame in frames])

        means, quats, scales = map(stacked, ("means", "quats", "scales"))
        looks = np.dstack([stacked("opacities"), stacked("colors")])
        # Asking each frame for its active rows takes longer than all the rest, so look at all at once first.
        plain = all(frame.sh is None and frame.existence is None for frame in frames)
        if not (plain and np.isfinite(sum(values.sum() for values in (means, quats, scales, looks)))):
            means = np.stack([known_means(frame) for frame in frames])
        present = np.isfinite(means[..., 0]).astype(np.float32)
        groups = as_numpy(frames[-1].columns()["groups"])
        return cls(means, quats, scales, looks, present, np.arange(len(groups)), groups)


@dataclass(frozen=True)
class Episode:
    tracks: NDArray  # (n, T, TRACK_COLUMNS); a step is stored with the frame that it leads to
    groups: NDArray  # (M, T, GROUP_COLUMNS)
    index: NDArray  # (n,) each track's group
    origins: NDArray  # (n,) as in `Tracks`
    times: NDArray  # (T,)
    actions: NDArray | None  # (T, A)
    contexts: range  # the frames to forecast from
    difficulty: NDArray  # (horizons,) the error of the better baseline; losses may count lengths in it


Scenes = Sequence[Sequence[Episode]]
"""The episodes of each scene."""


def episode(
    tracks: Tracks,
    contexts: range,
    times: NDArray,
    actions: NDArray | None,
    horizons: int,
    kept: int,
    random: np.random.Generator,
) -> Episode:
    """Groups are fitted to all the tracks. About `kept` of them are stored, with their descendants."""
    _, index = np.unique(tracks.groups, return_inverse=True)
    count, frames = index.max() + 1, len(times)
    means = tracks.means
    centre, spread = np.nanmean(means[contexts[0]], 0), np.nanstd(means[contexts[0]], 0).sum()
    if np.abs(centre).max() > _FAR * spread > 0:
        means = means - centre
    motion = kinematics(list(means), list(tracks.quats), list(tracks.scales), index, count, contexts[0])

    sources = np.flatnonzero(tracks.origins == np.arange(len(index)))
    chosen = np.zeros(len(index), bool)
    chosen[sources[spread_sample(index[sources], kept, random)]] = True
    rows = np.flatnonzero(np.where(tracks.origins < 0, True, chosen[tracks.origins.clip(0)]))
    origins = tracks.origins[rows]

    def arriving(steps: NDArray) -> NDArray:
        return np.concatenate([np.zeros_like(steps[:, :1]), steps], 1)

    present = tracks.mass[..., None] > 0
    axes = quat_to_matrix(torch.from_numpy(tracks.quats[:, rows])).numpy() * tracks.scales[:, rows, None]
    own = [
        np.nan_to_num(means[:, rows]),
        axes.reshape(frames, -1, 9),
        (tracks.looks * present)[:, rows],
        tracks.mass[:, rows, None],
    ]
    own = [values.swapaxes(0, 1) for values in own]
    own += [arriving(motion.wobbles[rows]), arriving(motion.strains[rows])]
    fixed = np.broadcast_to(np.stack([motion.radii, motion.sizes], -1)[:, None], (count, frames, 2))
    shared = [
        arriving(motion.shifts),
        arriving(motion.turns),
        motion.centroids,
        motion.orientations.reshape(count, frames, 9),
    ]
    table = np.ascontiguousarray(np.concatenate(own, -1, dtype=np.float32))
    return Episode(
        tracks=np.nan_to_num(table, copy=False, posinf=0, neginf=0),
        groups=np.concatenate([*shared, fixed], -1, dtype=np.float32),
        index=index[rows],
        origins=np.where(origins < 0, origins, np.searchsorted(rows, origins)),
        times=times,
        actions=actions,
        contexts=contexts,
        difficulty=_difficulty(means[:, rows], horizons),
    )


def spread_sample(index: NDArray, count: int, random: np.random.Generator) -> NDArray:
    """Sorted places in `index`: one from every group, then others at random, up to `count` in all."""
    if len(index) <= count:
        return np.arange(len(index))
    if len(index) > max(_MANY_ROWS, 2 * count):
        drawn = random.choice(len(index), count, replace=False)
        missed = np.flatnonzero(~np.isin(index, np.unique(index[drawn])))
        order = np.concatenate([drawn, random.permutation(missed)])
    else:
        order = random.permutation(len(index))
    _, firsts = np.unique(index[order], return_index=True)
    rest = np.delete(order, firsts)
    return np.sort(np.concatenate([order[firsts], rest[: max(count - len(firsts), 0)]]))


def _difficulty(means: NDArray, horizons: int) -> NDArray:
    """Past the episode's end it is carried on in proportion to the horizon. Zero if nothing moves."""
    found = np.zeros(horizons)
    last_steps = np.diff(means, axis=0)
    for horizon in range(1, horizons + 1):
        travel = means[1 + horizon :] - means[1:-horizon]
        misses = np.stack([travel, travel - horizon * last_steps[: len(travel)]])
        errors = np.sqrt(np.einsum("...i,...i", misses, misses)).reshape(2, -1)
        errors = errors[:, np.isfinite(errors[1])]
        if errors.size:
            static, steady = errors.mean(1)
            found[horizon - 1] = max(min(static, steady), _LEAST_DIFFICULTY * static)
        elif horizon > 1:
            found[horizon - 1] = found[horizon - 2] * horizon / (horizon - 1)
    # A cycle that happens to close must not make its horizon look easy.
    return np.maximum.accumulate(found)
