"""Kernels that lay one small patch of the source onto the target, knowing neither the noise nor the motion.

A motion is (3, 4): a nearly rigid linear map, then a shift. Its score is evidence in nats: how much nearer, in
place and in looks, the patch's rows land to target rows than neighbours are to each other.
"""

from typing import NamedTuple

import numpy as np

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.compiled import inner, kernel, scratch
from gsjepa.matching.kdtree import Tree, query

_STRAIN = 0.05  # how far a patch is expected to depart from rigid
_REACH = 2.5  # in spacings
MOVING_COST = 10.0  # the evidence that six fitted numbers can buy by chance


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
def moved(motion: Floats, points: Floats, row: int) -> tuple[float, float, float]:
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
        for column in range(problem.bounds[block], problem.bounds[block + 1]):
            total += (problem.source_marks[row, column] - problem.target_marks[other, column]) ** 2
        product *= min(total * problem.sharpness[row, block] + 0.02, 2.0)
    return product


@scratch
def _evaluate(problem: Problem, rows: Rows, motion: Floats, partners: Rows, quality: Floats) -> float:
    """Mean evidence. `quality` gets each row's evidence and its squared miss in spacings."""
    found, apart = np.empty(3 if len(problem.bounds) > 1 else 1, np.int64), np.empty(3, np.float32)
    targets, total = problem.target.points, 0.0
    for slot in range(len(rows)):
        row = rows[slot]
        x, y, z = moved(motion, problem.points, row)
        area, fixed = problem.spacing[row] ** 2, problem.known[row]
        if fixed >= 0:
            found[len(found) - 1], found[min(1, len(found) - 1)], found[0] = -1, -1, fixed
            apart[0] = (
                (targets[fixed, 0] - x) ** 2 + (targets[fixed, 1] - y) ** 2 + (targets[fixed, 2] - z) ** 2
            )
        else:
            query(problem.target, x, y, z, np.float32(_REACH**2 * area), found, apart)
        least, partners[slot], quality[slot, 1] = 1e30, -1, 0
        for rank in range(len(found)):
            if found[rank] >= 0:
                odds = (apart[rank] / area / 0.3 + 0.005) * unlikeness(problem, row, found[rank])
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


@scratch
def _fit(problem: Problem, rows: Rows, partners: Rows, quality: Floats, motion: Floats) -> None:
    """One step of reweighted least squares, pulled towards a rotation as far as the misses are large."""
    work = np.zeros((5, 3, 3))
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
        quality[slot, 0] = weight
        for i in range(3):
            centres[0, i] += weight * problem.points[rows[slot], i]
            centres[1, i] += weight * targets[partners[slot], i]
    if squares == 0:
        return
    for slot in range(len(rows)):
        for i in range(3):
            for j in range(3):
                x = quality[slot, 0] / mass * (problem.points[rows[slot], j] - centres[0, j] / mass)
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


@scratch
def attempt(problem: Problem, field: Field, patch: int, guess: Floats, rounds: int) -> None:
    """Refines `guess`, and keeps it if it beats the patch's motion. With no rounds it is the free guess: rest."""
    rows = problem.members[problem.starts[patch] : problem.starts[patch + 1]]
    partners, quality, motion = np.empty(len(rows), np.int64), np.empty((len(rows), 2)), guess.copy()
    last = 0.0
    for step in range(rounds + 1):
        score = _evaluate(problem, rows, motion, partners, quality)
        net = score - (rounds > 0) * MOVING_COST / len(rows)
        if net > field.scores[patch]:
            field.scores[patch] = net
            for i in range(3):
                for j in range(4):
                    field.motions[patch, i, j] = motion[i, j]
            for slot in range(len(rows)):
                field.partners[rows[slot]] = partners[slot]
        stalled = step > 0 and score < last + 0.2 and problem.known[rows[0]] < 0
        if step == rounds or stalled or score < (0.3 + 0.15 * step) * field.scores[patch]:
            return
        last = score
        _fit(problem, rows, partners, quality, motion)


@inner
def disagreement(first: Floats, second: Floats, points: Floats, row: int) -> float:
    """The squared distance between where two motions put a point."""
    (x, y, z), (u, v, w) = moved(first, points, row), moved(second, points, row)
    return (x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2


@kernel
def try_offers(
    start: int,
    stop: int,
    problem: Problem,
    field: Field,
    patches: Rows,
    offers: Rows,
    motions: Floats,
    rounds: int,
) -> None:
    """Patch `patches[n]` tries each of `motions[offers[n]]` that is news to it. A negative offer is none."""
    for item in range(start, stop):
        patch = patches[item]
        first, last = problem.members[problem.starts[patch]], problem.members[problem.starts[patch + 1] - 1]
        near = 0.3 * (problem.spacing[first] ** 2 + problem.spacing[last] ** 2)
        for slot in range(offers.shape[1]):
            news = offers[item, slot] >= 0
            guess = motions[max(offers[item, slot], 0)]
            for rival in range(slot + 1 if offers.shape[1] > 1 else 0):
                if news and (rival == slot or offers[item, rival] >= 0):
                    other = field.motions[patch] if rival == slot else motions[offers[item, rival]]
                    gap = disagreement(guess, other, problem.points, first)
                    gap += disagreement(guess, other, problem.points, last)
                    news = gap > (near / 4 if rival == slot else near)
            if news:
                attempt(problem, field, patch, guess, rounds)
