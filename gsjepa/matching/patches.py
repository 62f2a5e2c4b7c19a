"""The source cut into patches, and the marks by which their rows are recognised in the target."""

from typing import NamedTuple

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, quantile, spread_over, squared
from gsjepa.matching.clouds import COLOR, FEATURES, OPACITY, SHAPE, SIZE, Cloud, block_bounds
from gsjepa.matching.compiled import inner, unsigned
from gsjepa.matching.kdtree import Tree, nearest

_MARKS = ((SIZE, SHAPE), (COLOR, OPACITY), (FEATURES,))
_SAME = 0.02  # the unlikeness of marks that agree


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


def cut_patches(a: Cloud, b: Cloud, groups: Rows) -> Rows:
    """Runs of the tree's order, which are compact, cut again by group and where a frozen part ends."""
    count, unmoved = len(groups), _unmoved(a, b)
    size = np.clip(count / 24, 9, 28) * (4 if groups.any() and count < 100 else 1)
    runs = np.arange(count) * (1 << int(np.ceil(np.log2(max(count / size, 1))))) // count
    frozen = unmoved & (np.bincount(runs, ~unmoved) > 4)[runs]
    return np.unique(2 * (runs * (groups.max() + 1) + groups) + frozen, return_inverse=True)[1]


def pose_problem(a: Cloud, b: Cloud, known: Rows, informative: Mask, members: Rows, sizes: Rows) -> Problem:
    """`members` are the source's rows by patch, and `informative` marks the blocks of looks to use."""
    bounds = block_bounds(a.looks)
    usual = a.usual_contrast
    kinds = [kept for blocks in _MARKS if (kept := [block for block in blocks if informative[block]])]
    blocks = [block for kind in kinds for block in kind]
    columns = [column for block in blocks for column in range(bounds[block], bounds[block + 1])]
    # One number tells rows apart less well than three.
    weights = (np.sqrt(np.diff(bounds)) / np.maximum(usual, 1e-12)).astype(np.float32)
    scale = np.repeat(weights[blocks], np.diff(bounds)[blocks])
    sharpness = np.empty((len(known), len(kinds)), np.float32)
    for slot, kind in enumerate(kinds):
        sharpness[:, slot] = 3 / (squared(a.contrast[:, kind] * weights[kind]) + 0.01)
    return Problem(
        points=a.tree.points,
        spacing=a.spacing,
        known=known,
        source_marks=np.ascontiguousarray(a.looks[:, columns] * scale),
        target_marks=np.ascontiguousarray(b.looks[:, columns] * scale),
        bounds=np.cumsum([0, *(np.diff(bounds)[kind].sum() for kind in kinds)]),
        sharpness=sharpness,
        target=b.tree,
        members=members,
        starts=np.concatenate([[0], np.cumsum(sizes)]),
    )


def drift_of_marks(problem: Problem, rows: Rows, partners: Rows) -> Floats | None:
    """(C,) how the marks of all rows changed together, as when a scene grows or fades; None if hardly."""
    if len(rows) < 30 or len(problem.bounds) < 2:
        return None
    some = spread_over(len(rows), 600)
    changes = problem.target_marks[partners[some]] - problem.source_marks[rows[some]]
    drift, sharpness = quantile(changes, 0.5), problem.sharpness[rows[some]]
    before, after = (
        quantile(np.add.reduceat(left**2, problem.bounds[:-1], 1) * sharpness, 0.5) + _SAME
        for left in (changes, changes - drift)
    )
    return drift if (before > 1.25 * after).any() else None


@inner
def unlikeness(problem: Problem, row: int, other: int) -> float:
    """Near 0 for marks that agree, and about 1 for those of mere neighbours."""
    product = 1.0
    for block in range(len(problem.bounds) - 1):
        total = np.float32(0)
        for column in range(unsigned(problem.bounds[block]), unsigned(problem.bounds[block + 1])):
            total += (problem.source_marks[row, column] - problem.target_marks[other, column]) ** 2
        product *= min(total * problem.sharpness[row, block] + _SAME, 2.0)
    return product


def _unmoved(a: Cloud, b: Cloud) -> Mask:
    """(N,) the rows that have a target exactly where they were, if those are more than a few."""

    def exact(rows: Rows) -> Mask:
        return nearest(b.tree, a.tree.points[rows], 1)[1][:, 0] < (1e-3 * a.spacing[rows]) ** 2

    count = len(a.rows)
    return exact(np.arange(count)) if exact(spread_over(count, 300)).mean() > 0.02 else np.zeros(count, bool)
