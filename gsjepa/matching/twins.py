"""Rows that look the same up to noise, as clones do, and that only their places can tell apart."""

from dataclasses import replace

import numpy as np

from gsjepa.matching.arrays import Floats, Rows, squared
from gsjepa.matching.candidates import Graph, Scorer
from gsjepa.matching.clouds import Cloud, blocks_of_columns
from gsjepa.matching.kdtree import nearest
from gsjepa.matching.motion import Motion

_CLONE_NEAREST = 32
_ALIKE = 6.0  # the mean squared difference of looks, in units of their noise
_BESIDE = 0.7  # in spacings; the cells of a regular pattern are farther apart
_CROSSING = 3.0  # nats


def originals(scorer: Scorer, targets: Rows) -> Rows:
    """The nearby targets that one of `targets` may be a clone of."""
    others, unlike = likest(scorer, targets)
    return others[unlike < _ALIKE]


def likest(scorer: Scorer, targets: Rows) -> tuple[Rows, Floats]:
    """For each of `targets`, the other one nearby that looks most like it, and how unlike it is."""
    around = nearest(scorer.b.tree, scorer.b.tree.points[targets], _CLONE_NEAREST)[0]
    unlike = np.where(around == targets[:, None], np.inf, _unlikeness(scorer, scorer.b, targets, around))
    return around[np.arange(len(targets)), unlike.argmin(1)], unlike.min(1)


def uncrossed(scorer: Scorer, motion: Motion, graph: Graph) -> Graph:
    """With a cost on the edges that would make two twins change sides.

    Twins share the error of the fitted motion, so the step between them says more than their places.
    """
    rows = scorer.placed.rows[graph.placements]
    edges = np.flatnonzero(np.bincount(rows)[rows] > 1)
    turns = motion.motions[scorer.placed.patches[graph.placements[edges]], :, :3]
    before = np.einsum("eij,ej->ei", turns, _steps(scorer, scorer.a, rows[edges]))
    after = _steps(scorer, scorer.b, graph.targets[edges])
    agreement = 2 * (before * after).sum(1) / (squared(before) + squared(after) + 1e-30)
    terms = graph.terms.copy()
    terms[edges, 0] -= scorer.weights[0] * _CROSSING * np.minimum(agreement, 0)
    return replace(graph, terms=terms)


def _steps(scorer: Scorer, cloud: Cloud, rows: Rows) -> Floats:
    """(R, 3) to each row from the twins beside it, summed; 0 without any."""
    around = cloud.neighbours[rows, :3]
    twins = _unlikeness(scorer, cloud, rows, around) < _ALIKE
    twins &= cloud.apart[rows, :3] < _BESIDE * cloud.spacing[rows, None]
    steps = cloud.tree.points[rows, None] - cloud.tree.points[around]
    return (steps * twins[..., None]).sum(1)


def _unlikeness(scorer: Scorer, cloud: Cloud, rows: Rows, others: Rows) -> Floats:
    """(R, K) between `rows` (R,) and `others` (R, K)."""
    scale = (scorer.informative / scorer.gauge.noise)[blocks_of_columns(cloud.looks)].astype(np.float32)
    differences = (cloud.looks.take(others, 0) - cloud.looks[rows, None]) * scale
    return squared(differences) / max(int(np.count_nonzero(scale)), 1)
