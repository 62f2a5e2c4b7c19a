"""Where each source row may have gone. A row near the edge of a part has one place for each motion around it."""

from dataclasses import dataclass

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, in_parallel, squared
from gsjepa.matching.clouds import Cloud, write_form
from gsjepa.matching.compiled import kernel
from gsjepa.matching.motion import Motion
from gsjepa.matching.registration import disagreement, moved

_MOST = 4
_LEAST_NOISE = 0.004  # in spacings
_UNKNOWN_NOISE = 0.3
_MEDIAN_CHI2 = 2.366  # of three degrees of freedom


@dataclass(frozen=True)
class Placements:
    rows: Rows  # (Q,) of the source cloud, ascending
    patches: Rows  # (Q,) whose motion put the row here
    points: Floats  # (Q, 3)
    covars: Floats  # (Q, 3, 3), turned
    looks: Floats  # (Q, D), turned


def place(a: Cloud, b: Cloud, motion: Motion) -> tuple[Placements, Rows]:
    """Also gives the placement of each row by its own patch, (N,), or by a neighbour if its own is not trusted."""
    paired = np.flatnonzero((motion.partners >= 0) & motion.trusted[motion.patch_of])
    patches = motion.patch_of[paired]
    misses = squared(_moved(motion, a, paired, patches)[0] - b.tree.points[motion.partners[paired]])
    noise = position_noise(a, np.arange(len(a.rows)), motion.patch_of, paired, misses)
    distinct = np.minimum(40 * noise, a.spacing**2) + 0.01 * a.spacing**2

    offers = np.column_stack([np.arange(len(motion.trusted)), motion.adjacent])
    offers = np.where(motion.trusted[offers], offers, -1)
    lost = (offers < 0).all(1)
    offers[lost, 0] = np.flatnonzero(lost)
    chosen = np.full((len(a.rows), _MOST), -1)
    arguments = a.tree.points, motion.patch_of, offers, motion.motions, distinct.astype(np.float32), chosen
    in_parallel(_choose, len(a.rows), *arguments, grain=8192)

    rows, slots = np.nonzero(chosen >= 0)
    points, covars = _moved(motion, a, rows, chosen[rows, slots])
    looks = a.looks.take(rows, 0)
    write_form(looks, covars)
    return Placements(rows, chosen[rows, slots], points, covars, looks), np.flatnonzero(slots == 0)


def position_noise(a: Cloud, rows: Rows, patches: Rows, paired: Rows, misses: Floats) -> Floats:
    """The variance on one axis for each of `rows` moved by `patches`, from the squared misses of those `paired`.

    Jitter may be one length everywhere or follow each Gaussian's size, and a patch that bends adds its own error.
    """
    spacing = a.spacing[rows]
    if len(paired) < 3:
        return (_UNKNOWN_NOISE * spacing) ** 2
    floor = (_LEAST_NOISE * spacing) ** 2
    size = np.log(a.covars[:, 0, 0] + a.covars[:, 1, 1] + a.covars[:, 2, 2])[rows]
    logs, owners, count = np.log(misses / _MEDIAN_CHI2 + floor[paired]), patches[paired], patches.max() + 1
    pairs = np.bincount(owners, minlength=count)

    def within_patches(values: Floats) -> Floats:
        return values - (np.bincount(owners, values, count) / np.maximum(pairs, 1))[owners]

    sizes = within_patches(size[paired])
    slope = np.clip(sizes @ within_patches(logs) / (sizes @ sizes + 30), 0, 1)
    logs -= slope * size[paired]
    ranked = logs[np.argsort(owners * 1000.0 + logs)]
    medians = ranked[(np.cumsum(pairs) - (pairs + 1) // 2).clip(max=len(ranked) - 1)]
    overall = np.median(logs)
    # A patch's few rows can show it to be far from the rest, but not to be slightly better.
    gap = np.where(pairs >= 3, medians - overall, 0)
    levels = overall + np.where(gap > 0, gap, np.minimum(gap + 0.5 + 8 / (pairs + 1), 0))
    variance = 1.2 * np.exp(levels[patches] + slope * size)
    unknown = np.where(pairs[patches] >= 3, 0, (_UNKNOWN_NOISE * spacing) ** 2)
    return np.maximum(np.maximum(variance, floor), unknown).astype(np.float32)


def support(a: Cloud, placed: Placements, used: Rows) -> Floats:
    """(Q,) the cost of a placement that the row's neighbours do not share, given those `used` by anchors."""
    shifts = placed.points - a.tree.points.take(placed.rows, 0)
    followed = np.zeros((len(a.rows), 3), np.float32)
    followed[placed.rows[used]] = shifts[used]
    anchored = np.zeros(len(a.rows), bool)
    anchored[placed.rows[used]] = True
    starts = np.searchsorted(placed.rows, np.arange(len(a.rows) + 1))
    votes = np.zeros(len(shifts), np.float32)
    _vote(starts, shifts, followed, anchored, a.neighbours, votes)
    votes += 0.1
    return np.log(np.maximum.reduceat(votes, starts[:-1])[placed.rows] / votes)


def _moved(motion: Motion, a: Cloud, rows: Rows, patches: Rows) -> tuple[Floats, Floats]:
    points, covars = np.empty((len(rows), 3), np.float32), np.empty((len(rows), 3, 3), np.float32)
    arguments = motion.motions, a.tree.points, a.covars, np.ascontiguousarray(rows), patches, points, covars
    in_parallel(_move, len(rows), *arguments, grain=8192)
    return points, covars


@kernel
def _move(
    start: int,
    stop: int,
    motions: Floats,
    points: Floats,
    covars: Floats,
    rows: Rows,
    patches: Rows,
    new_points: Floats,
    new_covars: Floats,
) -> None:
    for item in range(start, stop):
        row, motion = rows[item], motions[patches[item]]
        new_points[item, 0], new_points[item, 1], new_points[item, 2] = moved(motion, points, row)
        for i in range(3):
            for j in range(3):
                total = 0.0
                for k in range(3):
                    for m in range(3):
                        total += motion[i, k] * covars[row, k, m] * motion[j, m]
                new_covars[item, i, j] = total + 1e-30 * (i == j)


@kernel
def _choose(
    start: int,
    stop: int,
    points: Floats,
    patch_of: Rows,
    offers: Rows,
    motions: Floats,
    gaps: Floats,
    chosen: Rows,
) -> None:
    for row in range(start, stop):
        count = 0
        for rank in range(offers.shape[1]):
            patch = offers[patch_of[row], rank]
            news = patch >= 0 and count < chosen.shape[1]
            for slot in range(count):
                news = (
                    news and disagreement(motions[patch], motions[chosen[row, slot]], points, row) > gaps[row]
                )
            if news:
                chosen[row, count] = patch
                count += 1


@kernel
def _vote(
    starts: Rows, shifts: Floats, followed: Floats, anchored: Mask, neighbours: Rows, votes: Floats
) -> None:
    for row in range(len(neighbours)):
        for rank in range(neighbours.shape[1] if starts[row + 1] > starts[row] + 1 else 0):
            other, best, least = neighbours[row, rank], starts[row], 1e38
            for item in range(starts[row], starts[row + 1]):
                gap = 0.0
                for i in range(3):
                    gap += (shifts[item, i] - followed[other, i]) ** 2
                if gap < least:
                    best, least = item, gap
            votes[best] += anchored[other]
