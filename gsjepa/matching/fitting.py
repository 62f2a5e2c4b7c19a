"""The motion of one patch, (3, 4): a nearly rigid linear map, then a shift. Only kernels call these."""

import numpy as np

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.compiled import inner
from gsjepa.matching.patches import Problem

_STRAIN = 0.05  # how far a patch is expected to depart from rigid


@inner
def moved(motion: Floats, points: Floats, row: int) -> tuple[np.float32, np.float32, np.float32]:
    x, y, z = points[row, 0], points[row, 1], points[row, 2]
    return (
        np.float32(motion[0, 0] * x + motion[0, 1] * y + motion[0, 2] * z + motion[0, 3]),
        np.float32(motion[1, 0] * x + motion[1, 1] * y + motion[1, 2] * z + motion[1, 3]),
        np.float32(motion[2, 0] * x + motion[2, 1] * y + motion[2, 2] * z + motion[2, 3]),
    )


@inner
def disagreement(first: Floats, second: Floats, points: Floats, row: int) -> np.floating:
    """The squared distance between where two motions put a point."""
    (x, y, z), (u, v, w) = moved(first, points, row), moved(second, points, row)
    return (x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2


@inner
def travel(motion: Floats, points: Floats, row: int) -> float:
    x, y, z = moved(motion, points, row)
    return np.sqrt((x - points[row, 0]) ** 2 + (y - points[row, 1]) ** 2 + (z - points[row, 2]) ** 2)


@inner
def _cofactors(matrix: Floats, out: Floats) -> float:
    """Returns the determinant."""
    for i in range(3):
        for j in range(3):
            a, b, c, d = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
            out[i, j] = matrix[a, c] * matrix[b, d] - matrix[a, d] * matrix[b, c]
    return matrix[0, 0] * out[0, 0] + matrix[0, 1] * out[0, 1] + matrix[0, 2] * out[0, 2]


@inner
def refit(
    problem: Problem, rows: Rows, partners: Rows, quality: Floats, motion: Floats, work: Floats
) -> None:
    """One step of reweighted least squares, pulled towards a rotation as far as the misses are large.

    `quality` (len(rows), 3) holds each row's evidence and squared miss, and gets its weight. `work` is zeros.
    """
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
