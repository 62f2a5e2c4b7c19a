"""How many rigid motions explain a set of paths, and which.

The loss is the logarithm of a row's error, so it has no units. A part that is truly rigid gains a lot on each
of its rows. Cutting a bending body once more gains a little, and less each time, which leaves a handful.
"""

from dataclasses import dataclass

import numpy as np

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.tracking.rigid import fit_motions, frames_seen, moments_of, no_motion

MOST_PARTS = 48
_SEEDS = 96
_WORTH = 0.07  # the gain, for each moving row of the scene, that pays for another motion
_LUCK = 0.15  # the gain on each of its rows that a motion makes by fitting noise
_SHARP = 2.5  # the gain on each of its own rows that shows a part to be rigid, however small it is
_TOLERANCE = 3.0  # errors under this many times the noise count as alike


@dataclass(frozen=True)
class Patches:
    """Small neighbourhoods all over the paths, each with its own rigid motion."""

    motions: Floats  # (S, T * 17)
    noise: float  # the squared error, in one frame, that even a small patch leaves on a row


def fit_patches(paths: Floats, least_noise: float) -> Patches:
    """Paths (T + 1, N, 3). Patches are spread by farthest points, so they depend on no axis or order."""
    points = np.where(np.isnan(paths), paths[-1], paths).transpose(1, 0, 2).reshape(paths.shape[1], -1)
    size = min(int(np.clip(len(points) // 56, 4, 16)), len(points))
    lengths = np.square(points).sum(1)
    farthest = np.square(points - points.mean(0)).sum(1)
    members = []
    for _ in range(min(_SEEDS, len(points))):
        seed = farthest.argmax()
        apart = lengths - 2 * (points @ points[seed]) + lengths[seed]
        members.append(np.argpartition(apart, size - 1)[:size])
        # Half the seeds go where rows are dense, or floaters would take them all.
        farthest = apart if len(members) == 1 else np.minimum(farthest, apart)
        if len(members) == _SEEDS // 2:
            farthest[farthest > np.quantile(farthest, 0.9)] = 0
    sums = moments_of(paths[:, np.concatenate(members)]).reshape(-1, len(members), size).sum(2)
    motions = fit_motions(sums.T)
    freedom = frames_seen(sums) * max(1 - 2 / size, 0.1)
    noise = np.quantile(np.einsum("sf,fs->s", motions, sums) / freedom, 0.35)
    return Patches(motions, max(float(noise), least_noise))


def find_motions(moments: Floats, patches: Patches, inherited: Floats) -> Floats:
    """(K, T * 17): standing still, the `inherited` motions, then as many more as pay for themselves."""
    search = _Search(moments, patches.noise)
    motions = np.concatenate([no_motion(moments), inherited])
    proposals = np.log(search.errors(patches.motions)).astype(np.float32)
    moving = (search.errors(motions[:1])[0] > 2 * search.floor).sum()
    # Any motion can be bent to fit two rows exactly.
    chance = 2 * np.log(moments.shape[1]) + 2

    def pays(gain: float, rows: int) -> bool:
        return (
            rows >= 3
            and gain > chance + _LUCK * rows
            and (gain > _WORTH * moving or gain > _SHARP * max(rows, moving / 200))
        )

    failures = 0
    loss = np.log(search.errors(motions).min(0))
    while len(motions) < MOST_PARTS and failures < 4:
        best = np.maximum(loss.astype(np.float32) - proposals, 0).sum(1).argmax()
        motion, gains = search.grow(patches.motions[best : best + 1], loss)
        if pays(gains.sum(), int((gains > 0).sum())):
            motions = search.refit(np.concatenate([motions, motion]), 2)
            loss = np.log(search.errors(motions).min(0))
        else:
            failures += 1
            # Its neighbours would only fail in the same way.
            proposals[:, gains > 0] = np.inf
        proposals[best] = np.inf

    motions = search.refit(motions, 6)
    kept = 1 + len(inherited)
    while len(motions) > kept:
        errors = search.errors(motions)
        owners, (least, second) = errors.argmin(0), np.partition(errors, 1, 0)[:2]
        worth = np.bincount(owners, np.log(second / least), len(motions))
        sizes = np.bincount(owners, minlength=len(motions))
        idle = [k for k in range(kept, len(motions)) if not pays(2 * float(worth[k]), sizes[k])]
        if not idle:
            break
        motions = search.refit(np.delete(motions, min(idle, key=worth.__getitem__), 0), 3)
    return motions


def fit_labelled(moments: Floats, owners: Rows, count: int, noise: float) -> Floats:
    """The motion of each of `count` sets of rows. A row whose owner is negative is in none."""
    search = _Search(moments, noise)
    member = owners == np.arange(count)[:, None]
    motions = fit_motions(member @ moments.T)
    for _ in range(4):
        motions = fit_motions((member / search.errors(motions)) @ moments.T)
    return motions


class _Search:
    def __init__(self, moments: Floats, noise: float) -> None:
        self.moments = moments
        self.floor = _TOLERANCE * noise * frames_seen(moments)

    def errors(self, motions: Floats) -> Floats:
        return abs(motions @ self.moments) + self.floor

    def grow(self, motion: Floats, loss: Floats) -> tuple[Floats, Floats]:
        """`motion` refitted to the rows that it explains better than `loss`, and its gain on each row."""
        rivals = np.exp(loss)
        for _ in range(6):
            errors = self.errors(motion)
            motion = fit_motions((np.maximum(1 - errors / rivals, 0) / errors) @ self.moments.T)
        return motion, np.maximum(loss - np.log(self.errors(motion)[0]), 0)

    def refit(self, motions: Floats, rounds: int) -> Floats:
        """Reweighted least squares on the rows that each motion explains best. The first stays still."""
        for _ in range(rounds):
            errors = self.errors(motions)
            weights = ((errors == errors.min(0)) / errors)[1:]
            if weights.any():
                fitted = fit_motions(weights @ self.moments.T)
                motions = np.concatenate(
                    [motions[:1], np.where(weights.any(1)[:, None], fitted, motions[1:])]
                )
        return motions
