"""Where each source row may have gone: with its own patch, or, near the edge of a part, with another."""

from dataclasses import dataclass, fields

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, squared
from gsjepa.matching.clouds import Cloud, write_form
from gsjepa.matching.compiled import kernel
from gsjepa.matching.fitting import disagreement, moved
from gsjepa.matching.kdtree import nearest
from gsjepa.matching.motion import Motion
from gsjepa.threads import in_parallel

_MOST = 7
_BESIDE = 16


@dataclass(frozen=True)
class Placements:
    """Placement i is row i's own. The alternatives follow, in the order of their rows."""

    rows: Rows  # (Q,) of the source cloud
    patches: Rows  # (Q,) whose motion put the row here
    points: Floats  # (Q, 3)
    covars: Floats  # (Q, 3, 3), turned
    looks: Floats  # (Q, D), turned

    def __add__(self, other: "Placements") -> "Placements":
        return Placements(
            *(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self))
        )


def own_placements(a: Cloud, motion: Motion) -> Placements:
    """A patch whose motion was not found follows the nearest that was, if there is one."""
    offers = np.column_stack([np.arange(len(motion.trusted)), motion.around])
    leaders = offers[np.arange(len(offers)), motion.trusted[offers].argmax(1)]
    return _placements(a, motion, np.arange(len(a.rows)), leaders[motion.patch_of])


def alternatives(
    a: Cloud, motion: Motion, own: Placements, variance: Floats, anchored: Rows, loose: Mask
) -> tuple[Placements, Floats]:
    """The other motions around `loose` rows, and how much reaching that far multiplies the variance."""
    sizes = np.bincount(motion.patch_of)
    firm = np.bincount(motion.patch_of[anchored], minlength=len(sizes))
    radii = np.bincount(motion.patch_of, squared(a.tree.points - motion.centres[motion.patch_of])) / sizes
    leverage = 4 / (np.maximum(firm, 1) * np.maximum(radii, 1e-20))
    sound = motion.trusted & (firm >= 0.4 * sizes)
    offers = np.where(sound[motion.around], motion.around, -1)
    offers = np.take_along_axis(offers, np.argsort(motion.lonely[offers], 1, kind="stable"), 1)
    # Rest is on offer everywhere, and is as exact far from its patch as in it.
    resting = motion.trusted & (motion.motions == np.eye(4)[:3]).all((1, 2))
    if resting.any():
        near = motion.around[np.arange(len(sizes)), resting[motion.around].argmax(1)] if offers.size else 0
        offers = np.column_stack([np.where(resting[near], near, resting.argmax()).reshape(-1), offers])
        leverage[resting] = 0

    rows = np.flatnonzero(loose)
    # A patch can hold a few rows of another body, far from its centre. Their own neighbours know better.
    followed = np.full(len(a.rows), -1)
    followed[anchored] = np.where(sound[own.patches[anchored]], own.patches[anchored], -1)
    beside = followed[nearest(a.tree, a.tree.points[rows], _BESIDE)[0]]
    chosen, gains = np.full((len(rows), _MOST), -1), np.ones((len(rows), _MOST), np.float32)
    chosen[:, 0] = own.patches[rows]
    patches = motion.patch_of, beside, offers, motion.motions, motion.centres, leverage
    in_parallel(
        _choose, len(rows), rows, a.tree.points, a.spacing, variance, *patches, chosen, gains, grain=2048
    )
    items, slots = np.nonzero(chosen[:, 1:] >= 0)
    return _placements(a, motion, rows[items], chosen[items, slots + 1]), gains[items, slots + 1]


def support(a: Cloud, placed: Placements, used: Rows) -> Floats:
    """(Q,) the cost of a placement that the row's neighbours do not share, given those `used` by anchors."""
    count = len(a.rows)
    following = np.full(count, -1)
    following[placed.rows[used]] = used
    starts = count + np.searchsorted(placed.rows[count:], np.arange(count + 1))
    votes = np.full(len(placed.rows), 0.1, np.float32)
    _vote(starts, placed.points - a.tree.points.take(placed.rows, 0), following, a.neighbours, votes)
    most = np.zeros(count, np.float32)
    np.maximum.at(most, placed.rows, votes)
    return np.log(most[placed.rows] / votes)


def _placements(a: Cloud, motion: Motion, rows: Rows, patches: Rows) -> Placements:
    points, covars = np.empty((len(rows), 3), np.float32), np.empty((len(rows), 3, 3), np.float32)
    in_parallel(
        _move, len(rows), motion.motions, a.tree.points, a.covars, rows, patches, points, covars, grain=16384
    )
    looks = a.looks.take(rows, 0)
    write_form(looks, covars)
    return Placements(rows, patches, points, covars, looks)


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
    rows: Rows,
    points: Floats,
    spacing: Floats,
    variance: Floats,
    patch_of: Rows,
    beside: Rows,
    offers: Rows,
    motions: Floats,
    centres: Floats,
    leverage: Floats,
    chosen: Rows,
    gains: Floats,
) -> None:
    for item in range(start, stop):
        row, count = rows[item], 1
        for rank in range(-beside.shape[1], offers.shape[1]):
            patch, gain = (
                beside[item, beside.shape[1] + rank] if rank < 0 else offers[patch_of[row], rank],
                1.0,
            )
            if patch < 0 or patch == chosen[item, 0] or count == chosen.shape[1]:
                continue
            for i in range(3):
                gain += leverage[patch] * (points[row, i] - centres[patch, i]) ** 2
            distinct = (
                min(20 * gain * variance[row], spacing[row] ** 2 * gain) + 0.003 * gain * spacing[row] ** 2
            )
            news = True
            for slot in range(count):
                news = (
                    news and disagreement(motions[patch], motions[chosen[item, slot]], points, row) > distinct
                )
            if news:
                chosen[item, count], gains[item, count] = patch, gain
                count += 1


@kernel
def _vote(starts: Rows, shifts: Floats, following: Rows, neighbours: Rows, votes: Floats) -> None:
    for row in range(len(neighbours)):
        for rank in range(neighbours.shape[1] if starts[row + 1] > starts[row] else 0):
            leader, best, least = following[neighbours[row, rank]], row, 1e38
            for slot in range(starts[row] - 1, starts[row + 1]):
                item, gap = row if slot < starts[row] else slot, 0.0
                for i in range(3):
                    gap += (shifts[item, i] - shifts[leader, i]) ** 2
                if gap < least:
                    best, least = item, gap
            votes[best] += leader >= 0
