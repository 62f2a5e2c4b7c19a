"""Kernels that lay one small patch of the source onto the target, knowing neither the noise nor the motion.

A motion's score is evidence in nats: how much nearer, in place and in looks, the patch's rows land to target
rows than neighbours are to each other.
"""

from typing import NamedTuple

import numpy as np

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.compiled import inner, kernel
from gsjepa.matching.fitting import disagreement, moved, refit, travel
from gsjepa.matching.kdtree import query
from gsjepa.matching.patches import Problem, unlikeness

_REACH = 2.5  # in spacings
_ROUNDS = 5
_GLANCE = 9
_TRAVEL_COST = 0.12  # so that of two copies of a thing the nearer wins
_MOVING_COST = 4.0  # nats, so that a patch at rest stays so


class Field(NamedTuple):
    motions: Floats  # (P, 3, 4)
    scores: Floats  # (P,) mean evidence on a row
    partners: Rows  # (N,) each point's likeliest target under its patch's motion, or -1
    misses: Floats  # (N,) its squared distance from that target, in spacings


@inner
def _evaluate(
    problem: Problem,
    rows: Rows,
    motion: Floats,
    partners: Rows,
    quality: Floats,
    needed: float,
    found: Rows,
    apart: Floats,
) -> float:
    """Mean evidence, or 0 if the first rows fall far short of `needed`.

    `quality` gets each row's evidence and its squared miss in spacings. Partners that were good are not
    sought again.
    """
    targets, total = problem.target.points, 0.0
    for slot in range(len(rows)):
        if slot == _GLANCE and total < needed * _GLANCE:
            return 0.0
        row, count = rows[slot], 1
        x, y, z = moved(motion, problem.points, row)
        area, fixed = problem.spacing[row] ** 2, problem.known[row]
        if fixed >= 0 or (quality[slot, 0] > 2 + len(problem.bounds) and quality[slot, 1] < 0.2):
            other = found[0] = fixed if fixed >= 0 else partners[slot]
            apart[0] = (
                (targets[other, 0] - x) ** 2 + (targets[other, 1] - y) ** 2 + (targets[other, 2] - z) ** 2
            )
        else:
            query(problem.target, x, y, z, np.float32(_REACH**2 * area), found, apart)
            count = len(found)
        least, partners[slot], quality[slot, 1] = 1.0e30, -1, 0
        for rank in range(count):
            if found[rank] >= 0:
                odds = (apart[rank] / area / 0.3 + 0.0001) * unlikeness(problem, row, found[rank])
                if odds < least:
                    least, partners[slot], quality[slot, 1] = odds, found[rank], apart[rank] / area
        quality[slot, 0] = max(-1.5 * np.log(least), 0.0) + 4.0 * (fixed >= 0)
        total += quality[slot, 0]
    return total / len(rows)


@inner
def _earned(quality: Floats, score: float) -> float:
    """Mean evidence without the best few rows, which a fitted motion can place at will."""
    count = len(quality)
    spared = 4 if count > 8 else 3
    if count <= spared or score == 0:
        return 0.0
    total = score * count - _MOVING_COST
    for slot in range(count):
        better = 0
        for other in range(count):
            better += quality[other, 0] > quality[slot, 0] or (
                quality[other, 0] == quality[slot, 0] and other < slot
            )
        total -= quality[slot, 0] * (better < spared)
    return total / (count - spared)


@inner
def _is_news(problem: Problem, rows: Rows, guess: Floats, known: Floats, tolerance: float) -> bool:
    gap = 0.0
    for slot in range(min(len(rows), 3)):
        gap += disagreement(guess, known, problem.points, rows[slot]) / problem.spacing[rows[slot]] ** 2
    return gap > tolerance


@kernel
def try_offers(
    start: int,
    stop: int,
    problem: Problem,
    field: Field,
    patches: Rows,
    offers: Rows,
    motions: Floats,
    chance: float,
    insist: bool,  # on an offer, however like the patch's own motion it is
) -> None:
    """Patch `patches[n]` refines each of `motions[offers[n]]` that is news to it, and keeps the best.

    A negative offer is none. The first that a patch ever gets, rest, is the only one
    that is free of cost.
    """
    found, apart = np.empty(3 if len(problem.bounds) > 1 else 1, np.int64), np.empty(3, np.float32)
    for item in range(start, stop):
        patch = patches[item]
        rows = problem.members[problem.starts[patch] : problem.starts[patch + 1]]
        scout = patch % 4 == 0 or len(field.scores) < 64  # these try harder to set out from rest
        for slot in range(offers.shape[1]):
            first, motion = field.scores[patch] < 0, motions[offers[item, slot]].copy()
            news = first or (
                offers[item, slot] >= 0
                and (insist or _is_news(problem, rows, motion, field.motions[patch], 0.2))
            )
            for rival in range(slot):
                if news and offers[item, rival] >= 0:
                    news = _is_news(problem, rows, motion, motions[offers[item, rival]], 0.8)
            if not news:
                continue
            partners, quality, last = np.empty(len(rows), np.int64), np.zeros((len(rows), 3)), -1.0
            for step in range(_ROUNDS + 1):
                needed = (0.3 + 0.15 * step) * max(field.scores[patch], chance)
                score = _evaluate(
                    problem,
                    rows,
                    motion,
                    partners,
                    quality,
                    needed / (8 if first and scout else 2),
                    found,
                    apart,
                )
                at_rest = first and not step
                net = score if at_rest or score < field.scores[patch] else _earned(quality, score)
                net -= _TRAVEL_COST * np.log1p(
                    travel(motion, problem.points, rows[0]) / problem.spacing[rows[0]]
                )
                if net > field.scores[patch] or at_rest:
                    field.scores[patch] = max(net, 0.0)
                    for i in range(12):
                        field.motions[patch, i // 4, i % 4] = motion[i // 4, i % 4]
                    for member in range(len(rows)):
                        field.misses[rows[member]] = quality[member, 1]
                        field.partners[rows[member]] = partners[member] if score else -1
                if (
                    score < needed * (0.1 if at_rest and scout else 1)
                    or (score < last + 0.25 and problem.known[rows[0]] < 0)
                    or step == _ROUNDS
                ):
                    break
                last = score
                refit(problem, rows, partners, quality, motion, np.zeros((5, 3, 3)))
