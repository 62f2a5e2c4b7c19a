"""Rows piled closer together than the noise, duplicates among them, where the nearest few are not enough."""

import numpy as np
from scipy.spatial import KDTree

from gsjepa.matching.arrays import Floats, Mask, quantile
from gsjepa.matching.candidates import Graph, Scorer
from gsjepa.matching.clouds import blocks_of_columns

_CROWD = 4  # a target with this many neighbours within the noise
_NEAREST = 4
_ROUNDS = 8


def search_crowds(scorer: Scorer, graph: Graph, free: tuple[Mask, Mask], limit: float) -> Graph:
    """`graph`, with edges for the crowded rows that it leaves unmatched, found by place and looks."""
    a, b = scorer.a, scorer.b
    if min(a.apart.shape[1], b.apart.shape[1]) < _CROWD:
        return graph
    variance = scorer.variance[: len(a.rows)]
    sources = free[0] & (a.apart[:, _CROWD - 1] ** 2 < 9 * variance)
    if not sources.any():
        return graph
    noise = np.sqrt(quantile(variance[sources], 0.5))
    targets = free[1] & (b.apart[:, _CROWD - 1] < 6 * noise)
    targets[graph.targets[sources[scorer.placed.rows[graph.placements]]]] = True
    # Where all else is equal, a little noise sends each row to a different one.
    random = np.random.default_rng(0)
    scale = (scorer.informative / scorer.gauge.noise)[blocks_of_columns(b.looks)]

    def keys(points: Floats, looks: Floats) -> Floats:
        return np.column_stack(
            [points / noise, (looks * scale)[:, scale > 0], random.random(len(points)) / 100]
        )

    added, latest = [graph], graph
    for _ in range(_ROUNDS):
        anchors = scorer.anchors(latest, min(limit, 0), rounds=3)
        sources[scorer.placed.rows[anchors.placements]], targets[anchors.targets] = False, False
        rows, others = np.flatnonzero(sources), np.flatnonzero(targets)
        if not (len(rows) and len(others) and (len(anchors.targets) or latest is graph)):
            break
        tree = KDTree(keys(b.tree.points[others], b.looks[others] - scorer.gauge.offset))
        count = min(_NEAREST, len(others))
        found = tree.query(
            keys(scorer.placed.points[rows], scorer.placed.looks[rows]), range(1, count + 1), eps=1
        )[1]
        latest = scorer.graph(rows.repeat(count), others[found.ravel()])
        added.append(latest[latest.costs < limit])
    return Graph.join(*added)
