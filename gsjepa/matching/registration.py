"""Kernels that lay one small patch of the source onto the target, knowing neither the noise nor the motion.

A motion is (3, 4): a nearly rigid linear map, then a shift. Its score is evidence in nats: how much nearer,
in place and in looks, the patch's rows land to target rows than neighbours are to each other.
"""

from typing import NamedTuple

import numpy as np

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.compiled import inner, kernel, unsigned
from gsjepa.matching.kdtree import Tree, query

_STRAIN = 0.05  # how far a patch is expected to depart from rigid
_REACH = 2.5  # in spacings
_ROUNDS = 5
_GLANCE = 9
_TRAVEL_COST = 0.12  # so that of two copies of a thing the nearer wins
_MOVING_COST = 4.0  # nats, so that a patch at rest stays so


class Problem(NamedTuple):
    points: Floats  # (N, 3) of the source
    spacing: Floats  # (N,)
    known: Rows  # (N,) the target point that a source point is fixed to, or -1
    source_marks: Floats  # (N, C): looks that no motion changes
    target_marks: Floats  # (N', C)
    bounds: Rows  # the blocks of the marks
    sharpness: Floats  # (N, blocks): 1 / the squared difference of marks at which they say nothing
    target: Tree
    members: Rows  # the points of patch p are members[starts[p] : starts[p + 1]]
    starts: Rows


class Field(NamedTuple):
    motions: Floats  # (P, 3, 4)
    scores: Floats  # (P,) mean evidence on a row
    partners: Rows  # (N,) each point's likeliest target under its patch's motion, or -1


@inner
def moved(motion: Floats, points: Floats, row: int) -> tuple[np.float32, np.float32, np.float32]:
    x, y, z = points[row, 0], points[row, 1], points[row, 2]
    return (
        np.float32(motion[0, 0] * x + motion[0, 1] * y + motion[0, 2] * z + motion[0, 3]),
        np.float32(motion[1, 0] * x + motion[1, 1] * y + motion[1, 2] * z + motion[1, 3]),
        np.float32(motion[2, 0] * x + motion[2, 1] * y + motion[2, 2] * z + motion[2, 3]),
    )


@inner
def unlikeness(problem: Problem, row: int, other: int) -> float:
    """Near 0 for marks that agree, and about 1 for those of mere neighbours."""
    product = 1.0
    for block in range(len(problem.bounds) - 1):
        total = np.float32(0)
        for column in range(unsigned(problem.bounds[block]), unsigned(problem.bounds[block + 1])):
            total += (problem.source_marks[row, column] - problem.target_marks[other, column]) ** 2
        product *= min(total * problem.sharpness[row, block] + 0.02, 2.0)
    return product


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
def _cofactors(matrix: Floats, out: Floats) -> float:
    """Returns the determinant."""
    for i in range(3):
        for j in range(3):
            a, b, c, d = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
            out[i, j] = matrix[a, c] * matrix[b, d] - matrix[a, d] * matrix[b, c]
    return matrix[0, 0] * out[0, 0] + matrix[0, 1] * out[0, 1] + matrix[0, 2] * out[0, 2]


@inner
def _fit(problem: Problem, rows: Rows, partners: Rows, quality: Floats, motion: Floats, work: Floats) -> None:
    """One step of reweighted least squares, pulled towards a rotation as far as the misses are large."""
    centres, cross, spread, turn, spare = work[0], work[1], work[2], work[3], work[4]
    targets, usual, mass = problem.target.points, 0.0, 1e-9
    for slot in range(len(rows)):
        usual += quality[slot, 0] * np.log(quality[slot, 1] + 1e-6)
        mass += quality[slot, 0]
    usual, mass, squares, miss = 2 * np.exp(usual / mass), 1e-300, 0.0, 0.0
    for slot in range(len(rows)):
        area = problem.spacing[rows[slot]] ** 2
        weight = (
            (partners[slot] >= 0) * min(quality[slot, 0] + 0.1, 4.0) / (area * (quality[slot, 1] + usual))
        )
        mass, squares, miss = mass + weight, squares + weight**2, miss + weight * area * quality[slot, 1]
        quality[slot, 2] = weight
        for i in range(3):
            centres[0, i] += weight * problem.points[rows[slot], i]
            centres[1, i] += weight * targets[partners[slot], i]
    if squares == 0:
        return
    for slot in range(len(rows)):
        for i in range(3):
            for j in range(3):
                x = quality[slot, 2] / mass * (problem.points[rows[slot], j] - centres[0, j] / mass)
                cross[i, j] += x * (targets[partners[slot], i] - centres[1, i] / mass)
                spread[i, j] += x * (problem.points[rows[slot], i] - centres[0, i] / mass)
    size = spread[0, 0] + spread[1, 1] + spread[2, 2] + miss / mass + 1e-30
    for i in range(3):
        for j in range(3):
            turn[i, j] = cross[i, j] / size + 1e-3 * motion[i, j]
    for step in range(7):  # Newton's polar iteration; its first step also gives a flat patch its normal
        determinant = _cofactors(turn, spare)
        if step and determinant < 1e-15:
            return
        gain = determinant ** (-1 / 3) if step else 1.0
        for i in range(3):
            for j in range(3):
                turn[i, j] = (gain * turn[i, j] + spare[i, j] * (gain**2 if step else 2.0)) / 2
    ridge = miss / mass / 3 * (squares / mass / mass) / _STRAIN**2 + 1e-3 * size
    for i in range(3):
        spread[i, i] += ridge
    determinant = _cofactors(spread, spare)
    for i in range(3):
        motion[i, 3] = centres[1, i] / mass
        for j in range(3):
            motion[i, j] = 0
            for k in range(3):
                motion[i, j] += (cross[i, k] + ridge * turn[i, k]) * spare[k, j] / max(determinant, 1e-300)
            motion[i, 3] -= motion[i, j] * centres[0, j] / mass


@inner
def disagreement(first: Floats, second: Floats, points: Floats, row: int) -> np.floating:
    """The squared distance between where two motions put a point."""
    (x, y, z), (u, v, w) = moved(first, points, row), moved(second, points, row)
    return (x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2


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
def _travel(motion: Floats, points: Floats, row: int) -> float:
    x, y, z = moved(motion, points, row)
    return np.sqrt((x - points[row, 0]) ** 2 + (y - points[row, 1]) ** 2 + (z - points[row, 2]) ** 2)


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
) -> None:
    """Patch `patches[n]` refines each of `motions[offers[n]]` that is news to it, and keeps the best.

    A negative offer is none. The first that a patch ever gets, rest, is the only one that is free of cost.
    """
    found, apart = np.empty(3 if len(problem.bounds) > 1 else 1, np.int64), np.empty(3, np.float32)
    for item in range(start, stop):
        patch = patches[item]
        rows = problem.members[problem.starts[patch] : problem.starts[patch + 1]]
        scout = patch % 4 == 0 or len(field.scores) < 64  # these try harder to set out from rest
        for slot in range(offers.shape[1]):
            first, motion = field.scores[patch] < 0, motions[offers[item, slot]].copy()
            news = first or (
                offers[item, slot] >= 0 and _is_news(problem, rows, motion, field.motions[patch], 0.2)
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
                    _travel(motion, problem.points, rows[0]) / problem.spacing[rows[0]]
                )
                if net > field.scores[patch] or at_rest:
                    field.scores[patch] = max(net, 0.0)
                    for i in range(12):
                        field.motions[patch, i // 4, i % 4] = motion[i // 4, i % 4]
                    for member in range(len(rows)):
                        field.partners[rows[member]] = partners[member] if score else -1
                if (
                    score < needed * (0.1 if at_rest and scout else 1)
                    or (score < last + 0.25 and problem.known[rows[0]] < 0)
                    or step == _ROUNDS
                ):
                    break
                last = score
                _fit(problem, rows, partners, quality, motion, np.zeros((5, 3, 3)))
