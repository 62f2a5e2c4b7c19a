"""The sparse graph of rows that may have lived on as each other, and the noise that its anchors reveal."""

from dataclasses import dataclass, replace

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, best_of_each, spread_over, squared
from gsjepa.matching.clouds import COLOR, FEATURES, OPACITY, ORIENTATION, SHAPE, SIZE, Cloud
from gsjepa.matching.evidence import (
    Gauge,
    fit_gauge,
    freedoms,
    least_noise,
    looks_costs,
    position_costs,
    position_tails,
    unknown_gauge,
    usual_contrast,
)
from gsjepa.matching.group_plan import GroupCosts
from gsjepa.matching.kdtree import build_tree, nearest
from gsjepa.matching.motion import Motion
from gsjepa.matching.placements import Placements, place, position_noise, support

_NEAREST = 4
_LEFTOVER_NEAREST = 10
_FAR = 60.0  # squared standard deviations beyond the nearest target
_TERM_OF_BLOCK = {SIZE: 1, SHAPE: 1, ORIENTATION: 1, COLOR: 2, OPACITY: 3, FEATURES: 4}


@dataclass(frozen=True)
class Graph:
    """Edges from placements to rows of the target cloud."""

    placements: Rows  # (E,)
    targets: Rows  # (E,)
    terms: Floats  # (E, len(TERMS)), weighted

    @property
    def costs(self) -> Floats:
        return self.terms @ np.ones(self.terms.shape[1], np.float32)

    def __getitem__(self, kept: Rows | Mask) -> "Graph":
        return Graph(self.placements[kept], self.targets[kept], self.terms[kept])

    @staticmethod
    def join(*graphs: "Graph") -> "Graph":
        columns = zip(*((graph.placements, graph.targets, graph.terms) for graph in graphs), strict=True)
        return Graph(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Scorer:
    """All that is known of how the source became the target, and the costs that follow."""

    a: Cloud
    b: Cloud
    placed: Placements
    groups: GroupCosts
    weights: Floats  # (len(TERMS),)
    informative: Mask  # (blocks,)
    gauge: Gauge
    variance: Floats  # (Q,) of a placement, on one axis
    tails: float
    doubt: Floats  # (Q,) the cost of choosing a placement

    def misses(self, placements: Rows, targets: Rows) -> Floats:
        return squared(self.placed.points.take(placements, 0) - self.b.tree.points.take(targets, 0))

    def changes(self, placements: Rows, targets: Rows) -> Floats:
        return self.b.looks.take(targets, 0) - self.placed.looks.take(placements, 0)

    def terms(self, placements: Rows, targets: Rows, position: Floats, looks: Floats) -> Floats:
        """(E, len(TERMS)) from the cost of position (E,) and of each block of looks (E, blocks)."""
        into = np.zeros((looks.shape[1], len(self.weights)), np.float32)
        into[list(_TERM_OF_BLOCK), list(_TERM_OF_BLOCK.values())] = 1
        terms = looks @ (into * self.informative[:, None])
        terms[:, 0] = position + self.doubt[placements]
        terms[:, -1] = self.groups.between(self.placed.rows[placements], targets)
        return terms * self.weights

    def graph(self, placements: Rows, targets: Rows) -> Graph:
        """The costs of living on."""
        variance = self.variance[placements]
        squares = self.misses(placements, targets) / variance
        position = position_costs(squares, 1.5 * np.log(variance), self.b.spacing[targets], self.tails)
        looks = looks_costs(self.placed.looks, placements, self.b, targets, self.gauge, self.gauge)
        return Graph(placements, targets, self.terms(placements, targets, position, looks))

    def measured_on(self, placements: Rows, targets: Rows) -> "Scorer":
        """With the noise of these pairs."""
        misses = self.misses(placements, targets)
        variance = position_noise(self.a, self.placed.rows, self.placed.patches, placements, misses)
        some = spread_over(len(targets), 2000)
        changes = self.changes(placements[some], targets[some])
        gauge = fit_gauge(changes, unknown_gauge(self.b), least_noise(self.b), 2)
        # An attribute that is all noise would only blur the others.
        telling = gauge.noise * np.sqrt(freedoms(changes)) < 0.7 * usual_contrast(self.b)
        tails = position_tails(misses / variance[placements])
        return replace(
            self, gauge=gauge, variance=variance, tails=tails, informative=self.informative & telling
        )

    def anchors(self, graph: Graph, limit: float) -> Graph:
        """The edges that are the best of both their rows, and cost less than `limit`."""
        costs = graph.costs
        by_source = best_of_each(self.placed.rows[graph.placements], costs, len(self.a.rows))
        by_source = by_source[by_source >= 0]
        mutual = best_of_each(graph.targets, costs, len(self.b.rows))[graph.targets[by_source]] == by_source
        return graph[by_source[mutual & (costs[by_source] < limit)]]


def first_scorer(
    a: Cloud, b: Cloud, motion: Motion, groups: GroupCosts, weights: Floats, informative: Mask
) -> Scorer:
    """Its noise comes from the pairs that registration made."""
    placed, own = place(a, b, motion)
    zeros = np.zeros(len(placed.rows), np.float32)
    scorer = Scorer(a, b, placed, groups, weights, informative, unknown_gauge(b), zeros, 5.0, zeros)
    paired = np.flatnonzero((motion.partners >= 0) & motion.trusted[motion.patch_of])
    return replace(scorer.measured_on(own[paired], motion.partners[paired]), informative=informative)


def find_candidates(scorer: Scorer, known: Rows, limit: float) -> tuple[Scorer, Graph]:
    """Edges to the nearest targets, scored with the noise of the anchors among them. `known` rows have one edge."""
    placed = scorer.placed
    fixed = known[placed.rows]
    free = np.flatnonzero(fixed < 0)
    found, apart = nearest(scorer.b.tree, placed.points.take(free, 0), _NEAREST)
    taken = np.zeros(len(scorer.b.rows), bool)
    taken[known[known >= 0]] = True
    queries, ranks = np.nonzero((apart - apart[:, :1] < _FAR * scorer.variance[free, None]) & ~taken[found])
    placements = np.concatenate([free[queries], np.flatnonzero(fixed >= 0)])
    targets = np.concatenate([found[queries, ranks], fixed[fixed >= 0]])

    anchors = scorer.anchors(scorer.graph(placements, targets), min(limit, 2))
    scorer = replace(
        scorer.measured_on(anchors.placements, anchors.targets),
        doubt=support(scorer.a, placed, anchors.placements),
        groups=scorer.groups.learned(placed.rows[anchors.placements], anchors.targets),
    )
    return scorer, scorer.graph(placements[: len(queries)], targets[: len(queries)])


def search_leftovers(scorer: Scorer, graph: Graph, sources: Mask, targets: Mask) -> Graph:
    """`graph`, with edges between leftover rows. They are sparse, so these reach much farther."""
    placements, rows = np.flatnonzero(sources[scorer.placed.rows]), np.flatnonzero(targets)
    tree = build_tree(scorer.b.tree.points[rows])
    found = rows[tree.order][nearest(tree, scorer.placed.points[placements], _LEFTOVER_NEAREST)[0]]
    return Graph.join(graph, scorer.graph(placements.repeat(found.shape[1]), found.ravel()))
