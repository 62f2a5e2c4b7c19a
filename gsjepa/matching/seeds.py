"""Guess a patch's motion from nothing: find rows like one of its own, and align their neighbourhoods."""

import numpy as np

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.clouds import Cloud
from gsjepa.matching.compiled import inner, kernel, scratch
from gsjepa.matching.kdtree import next_leaf
from gsjepa.matching.patches import Problem, unlikeness

_SHORTLIST = 16
_SLACK = 0.3  # in spacings, between the sides of two triangles that may be one


@scratch
def _shortlist(problem: Problem, a: Cloud, b: Cloud, row: int, reach: float) -> Rows:
    """The targets within reach that are most like a row, in marks and in distances to neighbours."""
    found, costs = np.full(_SHORTLIST, -1), np.full(_SHORTLIST, 1e30)
    x, y, z = a.tree.points[row, 0], a.tree.points[row, 1], a.tree.points[row, 2]
    spacing, ranks = a.spacing[row], min(a.apart.shape[1], b.apart.shape[1])
    limit = np.float32(min((reach * spacing) ** 2, 3e38))
    leaf = next_leaf(b.tree, np.int64(0), x, y, z, limit)
    while leaf:
        for other in range(b.tree.runs[leaf, 0], b.tree.runs[leaf, 1]):
            misfit = np.float32(0)
            for rank in range(ranks):
                misfit += abs(a.apart[row, rank] - b.apart[other, rank])
            points = b.tree.points
            away = (points[other, 0] - x) ** 2 + (points[other, 1] - y) ** 2 + (points[other, 2] - z) ** 2
            cost = (misfit / spacing + 0.5) ** 2 * (1 + 4 * away / limit) * unlikeness(problem, row, other)
            if cost < costs[-1]:
                slot = _SHORTLIST - 1
                while slot > 0 and costs[slot - 1] > cost:
                    found[slot], costs[slot] = found[slot - 1], costs[slot - 1]
                    slot -= 1
                found[slot], costs[slot] = other, cost
        leaf = next_leaf(b.tree, leaf, x, y, z, limit)
    return found


@inner
def _spokes(cloud: Cloud, row: int, spacing: float, out: Floats) -> None:
    for slot in range(len(out)):
        for i in range(3):
            out[slot, i] = (
                cloud.tree.points[cloud.neighbours[row, slot], i] - cloud.tree.points[row, i]
            ) / spacing


@inner
def _gap(left: Floats, i: int, right: Floats, j: int) -> float:
    return (left[i, 0] - right[j, 0]) ** 2 + (left[i, 1] - right[j, 1]) ** 2 + (left[i, 2] - right[j, 2]) ** 2


@inner
def _frame(spokes: Floats, first: int, second: int, out: Floats) -> bool:
    """Orthonormal rows: along the sum of two spokes, across their plane, and in it."""
    for i in range(3):
        out[0, i], out[2, i] = spokes[first, i] + spokes[second, i], spokes[second, i]
    for axis in range(3):
        if axis:
            p, q = (2, 0) if axis == 1 else (0, 1)
            for i in range(3):
                out[axis, i] = (
                    out[p, (i + 1) % 3] * out[q, (i + 2) % 3] - out[p, (i + 2) % 3] * out[q, (i + 1) % 3]
                )
        length = np.sqrt(out[axis, 0] ** 2 + out[axis, 1] ** 2 + out[axis, 2] ** 2)
        if length < 0.05:
            return False
        for i in range(3):
            out[axis, i] /= length
    return True


@inner
def _misfit(turn: Floats, ours: Floats, theirs: Floats, unlike: Floats, spare: Floats) -> float:
    """Of two neighbourhoods under a rotation, with a little against large rotations."""
    product = 4.0 - turn[0, 0] - turn[1, 1] - turn[2, 2]
    product *= product * product
    for slot in range(len(ours)):
        for i in range(3):
            spare[0, i] = turn[i, 0] * ours[slot, 0] + turn[i, 1] * ours[slot, 1] + turn[i, 2] * ours[slot, 2]
        least = 1.0
        for other in range(len(theirs)):
            least = min(least, (_gap(spare, np.int64(0), theirs, other) / 0.4 + 0.05) * unlike[slot, other])
        product *= least
    return product


@kernel
def guess_motions(
    start: int, stop: int, problem: Problem, a: Cloud, b: Cloud, rows: Rows, reach: float, motions: Floats
) -> None:
    """The best motion for the neighbourhood of each of `rows`, moving it by up to `reach` spacings."""
    ours, theirs = np.empty((a.neighbours.shape[1], 3)), np.empty((b.neighbours.shape[1], 3))
    unlike, work = np.empty((len(ours), len(theirs))), np.zeros((4, 3, 3))
    here, there, turn, spare = work[0], work[1], work[2], work[3]
    for item in range(start, stop):
        row, least = rows[item], 1e300
        spacing = a.spacing[row]
        _spokes(a, row, spacing, ours)
        for other in _shortlist(problem, a, b, row, reach):
            if other < 0:
                break
            _spokes(b, other, spacing, theirs)
            for p in range(len(ours)):
                for q in range(len(theirs)):
                    unlike[p, q] = unlikeness(problem, a.neighbours[row, p], b.neighbours[other, q])
            away = _gap(a.tree.points, row, b.tree.points, other) / spacing**2
            own = unlikeness(problem, row, other) * np.sqrt(1 + away)
            # Corner -1 stands for no rotation at all.
            for corner in range(-1, min(3, len(ours) // 2)):
                far = min(5, len(ours) - 1) - corner
                if corner >= 0 and not _frame(ours, corner, far, here):
                    continue
                for pair in range(len(theirs) ** 2 if corner >= 0 else 1):
                    p, q = pair // max(len(theirs), 1), pair % max(len(theirs), 1)
                    if corner >= 0 and (
                        abs(a.apart[row, corner] - b.apart[other, p]) > _SLACK * spacing
                        or abs(a.apart[row, far] - b.apart[other, q]) > _SLACK * spacing
                        or abs(_gap(ours, corner, ours, far) ** 0.5 - _gap(theirs, p, theirs, q) ** 0.5)
                        > _SLACK
                        or not _frame(theirs, p, q, there)
                    ):
                        continue
                    for i in range(3):
                        for j in range(3):
                            aligned = (
                                there[0, i] * here[0, j] + there[1, i] * here[1, j] + there[2, i] * here[2, j]
                            )
                            turn[i, j] = aligned if corner >= 0 else 1.0 * (i == j)
                    cost = own * _misfit(turn, ours, theirs, unlike, spare)
                    if cost < least:
                        least = cost
                        for i in range(3):
                            motions[item, i, 3] = b.tree.points[other, i]
                            for j in range(3):
                                motions[item, i, j] = turn[i, j]
                                motions[item, i, 3] -= turn[i, j] * a.tree.points[row, j]
