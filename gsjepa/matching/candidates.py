"""The sparse graph of rows that may have lived on as each other, and the noise that its anchors reveal."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, mutual_best, spread_over, squared
from gsjepa.matching.clouds import COLOR, FEATURES, OPACITY, ORIENTATION, SHAPE, SIZE, Cloud
from gsjepa.matching.evidence import (
    Gauge,
    fit_gauge,
    freedoms,
    least_noise,
    looks_costs,
    position_costs,
    position_noise,
    position_tails,
    unknown_gauge,
)
from gsjepa.matching.group_plan import GroupCosts
from gsjepa.matching.kdtree import build_tree, nearest
from gsjepa.matching.motion import Motion
from gsjepa.matching.placements import Placements, alternatives, own_placements, support

_NEAREST = 4
_LEFTOVER_NEAREST = 8
_FAR = 60.0  # squared standard deviations beyond the nearest target
_HIT = 14.0  # squared standard deviations that noise explains
_BEND, _BENDING = 0.15, 4.0  # in spacings on one axis, and its cost
_TERM_OF_BLOCK = {SIZE: 1, SHAPE: 1, ORIENTATION: 1, COLOR: 2, OPACITY: 3, FEATURES: 4}


@dataclass(frozen=True)
class Graph:
    """Edges from placements to rows of the target cloud."""

    placements: Rows  # (E,)
    targets: Rows  # (E,)
    terms: Floats  # (E, len(TERMS)), weighted

    @cached_property
    def costs(self) -> Floats:
        return self.terms @ np.ones(self.terms.shape[1], np.float32)

    def __getitem__(self, kept: Rows | Mask) -> "Graph":
        kept = np.flatnonzero(kept) if kept.dtype == bool else kept
        return Graph(self.placements[kept], self.targets[kept], self.terms.take(kept, 0))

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

    def growth(self, placements: Rows, targets: Rows) -> Floats:
        """In the logarithm of size, beyond that of the rows that live on."""
        return self.b.looks[targets, 0] - self.placed.looks[placements, 0] - self.gauge.offset[0]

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
        variance, misses = self.variance[placements], self.misses(placements, targets)
        spacing = self.b.spacing[targets]
        position = position_costs(misses / variance, 1.5 * np.log(variance), spacing, self.tails)
        # Where a body bends, a row can miss by far more than the rest of its patch.
        bent = position_costs(misses / (_BEND * spacing) ** 2, 3 * log(_BEND), np.ones(1, np.float32), 8)
        position = np.minimum(position, bent + _BENDING)
        looks = looks_costs(self.placed.looks, placements, self.b, targets, self.gauge)
        return Graph(placements, targets, self.terms(placements, targets, position, looks))

    def measured_on(self, placements: Rows, targets: Rows) -> "Scorer":
        """With the noise of these pairs."""
        misses = self.misses(placements, targets)
        variance = position_noise(self.a, self.placed.rows, self.placed.patches, placements, misses)
        some = spread_over(len(targets), 600)
        changes = self.changes(placements[some], targets[some])
        gauge = fit_gauge(changes, unknown_gauge(self.b), least_noise(self.b), 2)
        # An attribute that is all noise would only blur the others.
        telling = gauge.noise * np.sqrt(freedoms(changes)) < 0.7 * self.b.usual_contrast
        tails = position_tails(misses / variance[placements])
        return replace(
            self, gauge=gauge, variance=variance, tails=tails, informative=self.informative & telling
        )

    def anchors(self, graph: Graph, limit: float, rounds: int = 1) -> Graph:
        """Edges under `limit` that are the best of both their rows; then the same among the rest."""
        cheap = np.flatnonzero(graph.costs < limit)
        ends = self.placed.rows[graph.placements[cheap]], graph.targets[cheap]
        return graph[cheap[mutual_best(*ends, graph.costs[cheap], rounds)]]


def loose_rows(scorer: Scorer, anchors: Graph, sources: Mask, targets: Mask) -> tuple[Mask, Mask]:
    """Those of `sources` and `targets` that have no anchor, or one that changed more than noise explains."""
    ends = anchors.placements, anchors.targets
    firm = (scorer.misses(*ends) < _HIT * scorer.variance[ends[0]]) & (anchors.costs < 0)
    if scorer.informative[SIZE]:
        firm &= abs(scorer.growth(*ends)) < 3 * scorer.gauge.noise[SIZE]
    sources, targets = sources.copy(), targets.copy()
    sources[scorer.placed.rows[ends[0][firm]]], targets[ends[1][firm]] = False, False
    return sources, targets


def first_scorer(
    a: Cloud, b: Cloud, motion: Motion, groups: GroupCosts, weights: Floats, informative: Mask
) -> Scorer:
    """Its noise comes from the pairs that registration made."""
    zeros = np.zeros(len(a.rows), np.float32)
    scorer = Scorer(
        a, b, own_placements(a, motion), groups, weights, informative, unknown_gauge(b), zeros, 5.0, zeros
    )
    paired = np.flatnonzero(motion.partners >= 0)
    return replace(scorer.measured_on(paired, motion.partners[paired]), informative=informative)


def find_candidates(
    scorer: Scorer, motion: Motion, free: tuple[Mask, Mask], limit: float
) -> tuple[Scorer, Graph]:
    """Edges between `free` rows, scored with the noise of the anchors among all rows."""
    a, b, partners = scorer.a, scorer.b, motion.partners
    # Most rows landed so near one target that no other can compete.
    rows = np.arange(len(partners))
    clear = (partners >= 0) & (9 * scorer.misses(rows, partners) < b.apart[partners, :1].sum(1) ** 2)
    clear |= (partners >= 0) & ~free[0]
    unclear = np.flatnonzero(~clear & free[0])
    found, apart = nearest(b.tree, scorer.placed.points.take(unclear, 0), _NEAREST)
    queries, ranks = np.nonzero(
        (apart - apart[:, :1] < _FAR * scorer.variance[unclear, None]) & free[1][found]
    )
    ends = (
        np.concatenate([rows[clear], unclear[queries]]),
        np.concatenate([partners[clear], found[queries, ranks]]),
    )

    anchors = scorer.anchors(scorer.graph(*ends), min(limit, 2))
    scorer = scorer.measured_on(anchors.placements, anchors.targets)
    scorer = replace(scorer, groups=scorer.groups.learned(anchors.placements, anchors.targets))
    # Of two rows that land on one target, the one that won it may be the one that is out of place.
    hits = partners[(partners >= 0) & (scorer.misses(rows, partners) < _HIT * scorer.variance)]
    contested = (np.bincount(hits, minlength=len(b.rows)) > 1)[anchors.targets]
    lonely = motion.lonely[motion.patch_of[anchors.placements]]
    sources, targets = loose_rows(scorer, anchors[~(lonely | contested)], *free)
    others, gains = alternatives(a, motion, scorer.placed, scorer.variance, anchors.placements, sources)
    placed, misses = scorer.placed + others, scorer.misses(anchors.placements, anchors.targets)
    variance = position_noise(a, placed.rows, placed.patches, anchors.placements, misses)
    variance[len(rows) :] *= gains
    scorer = replace(scorer, placed=placed, variance=variance, doubt=np.zeros_like(variance))

    # What is left over is sparse, so these edges reach much farther.
    placements, spare = np.flatnonzero(sources[scorer.placed.rows]), np.flatnonzero(targets)
    tree = build_tree(b.tree.points[spare])
    found, apart = nearest(tree, scorer.placed.points.take(placements, 0), _LEFTOVER_NEAREST)
    own = placements[:, None] < len(rows)
    reach = _FAR * scorer.variance[placements] + (4 * _BEND * a.spacing[scorer.placed.rows[placements]]) ** 2
    queries, ranks = np.nonzero(own | (apart < reach[:, None]))
    kept = free[0][ends[0]] & free[1][ends[1]]
    graph = scorer.graph(
        np.concatenate([ends[0][kept], placements[queries]]),
        np.concatenate([ends[1][kept], spare[tree.order][found[queries, ranks]]]),
    )
    graph = graph[graph.costs < limit + 4]
    used = np.concatenate([rows[~free[0]], scorer.anchors(graph, min(limit, 2)).placements])
    scorer = replace(scorer, doubt=support(a, scorer.placed, used))
    terms = graph.terms.copy()
    terms[:, 0] += scorer.weights[0] * scorer.doubt[graph.placements]
    return scorer, replace(graph, terms=terms)
