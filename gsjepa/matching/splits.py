"""Splits: children lie inside their parent's ellipsoid and look like it, but are smaller."""

from dataclasses import dataclass, replace

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, best_of_each
from gsjepa.matching.candidates import Graph, Scorer
from gsjepa.matching.clouds import OPACITY, ORIENTATION, SHAPE, SIZE, blocks_of_columns
from gsjepa.matching.compiled import kernel
from gsjepa.matching.evidence import Gauge, fit_gauge, looks_costs, position_costs
from gsjepa.matching.kdtree import Tree, build_tree, next_leaf
from gsjepa.matching.proposals import Prices, Proposals
from gsjepa.threads import in_parallel

_CANDIDATES = 6
_WIDEST = 25.0  # in spacings; it bounds the search, whatever the scales are
_SPREADS = (0.1, 0.2, 0.35, 0.5, 0.7, 1.0, 1.4)
_TAILS = 16.0
_CLONE = 3.0  # the cost of a child that is a plain copy, as 3DGS also makes
_FURTHER_CHILD = 3.0
_HOPELESS = 8.0


@dataclass(frozen=True)
class Splits:
    """Candidate children, and what is known so far of how this scene splits."""

    scorer: Scorer
    copies: Graph  # each candidate, at the cost of being its parent living on
    variances: Floats  # (E, 3) of the parent, along its axes
    offsets: Floats  # (E, 3) squared, of the child along them
    gauge: Gauge
    spread: float = 0.8  # of the children, in the parent's standard deviations
    further_child: float = _FURTHER_CHILD
    clone: float = _CLONE

    @classmethod
    def among(cls, scorer: Scorer, placements: Rows, targets: Rows) -> "Splits":
        placed, (variances, axes) = scorer.placed, _ellipsoids(scorer, placements)
        reach = 1.2 * variances + 2 * scorer.variance[placements, None] + 1e-3 * variances[:, 2:]
        tree = build_tree(scorer.b.tree.points[targets])
        targets = targets[tree.order]
        noise = np.where(scorer.informative, 1 / scorer.gauge.noise, 0)
        noise[SIZE] = 0
        scale = np.float32(noise[blocks_of_columns(placed.looks)])
        found = np.full((len(placements), _CANDIDATES), -1)
        whiten = np.ascontiguousarray(axes / np.sqrt(reach)[:, None, :], np.float32)
        looks = (
            placed.looks[placements] * scale,
            (scorer.b.looks[targets] - np.float32(scorer.gauge.offset)) * scale,
        )
        limits = np.float32(16 * reach[:, 2])
        in_parallel(
            _inside, len(found), tree, placed.points[placements], whiten, limits, *looks, found, grain=512
        )

        parents, ranks = np.nonzero((found >= 0) & (found[:, 1:2] >= 0))
        copies = scorer.graph(placements[parents], targets[found[parents, ranks]])
        return cls(
            scorer, copies, variances[parents], _offsets(scorer, copies, axes[parents]), _first_gauge(scorer)
        )

    def child_costs(self, placements: Rows, targets: Rows) -> Floats:
        """(E,) what any pairs would cost as parent and child."""
        copies, (variances, axes) = (
            self.scorer.graph(placements, targets),
            _ellipsoids(self.scorer, placements),
        )
        pairs = replace(self, copies=copies, variances=variances, offsets=_offsets(self.scorer, copies, axes))
        return pairs._children()[0].costs

    def plausible(self) -> "Splits":
        """Without the candidates that no amount of learning would make children."""
        likely = self._children()[0].costs < _HOPELESS
        kept = np.flatnonzero(
            likely & (np.bincount(self.copies.placements, likely)[self.copies.placements] > 1)
        )
        return replace(
            self, copies=self.copies[kept], variances=self.variances[kept], offsets=self.offsets[kept]
        )

    def _children(self) -> tuple[Graph, Mask]:
        """Each candidate at the cost of being a child, and whether it is a plain copy."""
        scorer, copies = self.scorer, self.copies
        ends = copies.placements, copies.targets
        looks = looks_costs(scorer.placed.looks, ends[0], scorer.b, ends[1], scorer.gauge, self.gauge)
        smaller = Graph(*ends, scorer.terms(*ends, self._position(self.spread, slice(None)), looks))
        cloned = copies.costs + self.clone < smaller.costs
        return Graph(*ends, np.where(cloned[:, None], copies.terms, smaller.terms)), cloned

    def propose(self, prices: Prices, prior: float) -> Proposals:
        scorer, (edges, cloned) = self.scorer, self._children()
        parents = scorer.placed.rows[edges.placements]
        own = prices.partners[parents] == edges.targets
        values = (
            prices.dustbin
            - edges.costs
            - self.clone * cloned
            - np.where(own, 0, prices.target[edges.targets])
        )

        hopeful = np.bincount(edges.placements, values > 0)[edges.placements] >= 2
        kept = np.flatnonzero(hopeful & (values > 0))
        # A parent has one placement, or its own placements would divide its children between them.
        worth = np.bincount(edges.placements[kept], values[kept]).astype(float)[edges.placements[kept]]
        best = kept[best_of_each(parents[kept], -worth, len(prices.source))[parents[kept]]]
        kept = kept[edges.placements[kept] == edges.placements[best]]
        # A child has one parent, so each goes to the one that wants it most.
        wanted = values - np.where(own, 0, prices.source[parents] / 2)
        winners = best_of_each(edges.targets[kept], -wanted[kept], len(prices.target))
        kept = kept[winners[winners >= 0]]
        kept = kept[np.lexsort((-values[kept], edges.placements[kept]))]
        ranks = np.arange(len(kept)) - np.searchsorted(edges.placements[kept], edges.placements[kept])
        values = values[kept] - self.further_child * (ranks > 1)
        kept, values = kept[values > 0], values[values > 0]
        placements, owners, children = np.unique(
            edges.placements[kept], return_inverse=True, return_counts=True
        )
        gains = (
            np.bincount(owners, values)
            + prices.dustbin
            - prior
            - prices.source[scorer.placed.rows[placements]]
        )
        return Proposals(
            edges[kept], owners, np.where(children > 1, gains, -1), np.where(cloned[kept], -1, kept)
        )

    def learned(self, chosen: Proposals) -> "Splits":
        edges = chosen.origins[chosen.origins >= 0]
        clones = np.count_nonzero(np.bincount(chosen.owners, chosen.origins < 0))
        # Captures hold near copies by chance, so a few seeming clones among many splits count for little.
        clone = float(np.clip(2 * np.log((len(chosen.gains) + 2) / (clones + 0.45)), _CLONE, 2 * _CLONE))
        if len(edges) < 6:
            return replace(self, clone=clone)
        changes = self.scorer.changes(self.copies.placements[edges], self.copies.targets[edges])
        gauge = fit_gauge(changes, _first_gauge(self.scorer), self.scorer.gauge.noise, 3)
        spread = min(_SPREADS, key=lambda spread: self._position(spread, edges).sum())
        children = np.bincount(chosen.owners)
        further = np.log(((children == 2).sum() + 5) / ((children > 2).sum() + 0.25))
        return replace(self, gauge=gauge, spread=spread, further_child=float(max(further, 0)), clone=clone)

    def _position(self, spread: float, edges: Rows | slice) -> Floats:
        own = self.variances[edges]
        # The fitted rotation is not exact, which matters across a flat parent.
        variances = (
            spread**2 * (own + 1e-3 * own[:, 2:]) + self.scorer.variance[self.copies.placements[edges], None]
        )
        squares, volume = (self.offsets[edges] / variances).sum(1), np.log(variances).sum(1) / 2
        return position_costs(squares, volume, self.scorer.b.spacing[self.copies.targets[edges]], _TAILS)


def _ellipsoids(scorer: Scorer, placements: Rows) -> tuple[Floats, Floats]:
    """The variances (Q, 3), ascending, along the axes (Q, 3, 3) of some placements."""
    variances, axes = np.linalg.eigh(scorer.placed.covars[placements])
    # Scales that are all alike may be in any unit.
    widest = (_WIDEST if scorer.informative[SIZE] else 2) * scorer.a.spacing[scorer.placed.rows[placements]]
    return variances.clip(0, widest[:, None] ** 2), axes


def _offsets(scorer: Scorer, edges: Graph, axes: Floats) -> Floats:
    steps = scorer.b.tree.points[edges.targets] - scorer.placed.points[edges.placements]
    return np.einsum("ei,eij->ej", steps, axes) ** 2


def _first_gauge(scorer: Scorer) -> Gauge:
    offset, noise = scorer.gauge.offset.copy(), 1.2 * scorer.gauge.noise
    offset[0] -= 0.5
    for block, least in ((SIZE, 0.2), (OPACITY, 0.08), (SHAPE, 0.05), (ORIENTATION, 0.02)):
        noise[block] = np.hypot(noise[block], least)
    return Gauge(offset, noise)


@kernel
def _inside(
    start: int,
    stop: int,
    tree: Tree,
    centres: Floats,
    whiten: Floats,
    limits: Floats,
    parent_looks: Floats,
    looks: Floats,
    found: Rows,
) -> None:
    """The points within four standard deviations of each centre that look most like it."""
    costs, last = np.empty(found.shape[1]), found.shape[1] - 1
    for item in range(start, stop):
        x, y, z = centres[item, 0], centres[item, 1], centres[item, 2]
        costs[:] = 1e300
        leaf = next_leaf(tree, np.int64(0), x, y, z, limits[item])
        while leaf:
            for row in range(tree.runs[leaf, 0], tree.runs[leaf, 1]):
                dx, dy, dz = tree.points[row, 0] - x, tree.points[row, 1] - y, tree.points[row, 2] - z
                square = np.float32(0)
                for i in range(3):
                    square += (
                        dx * whiten[item, 0, i] + dy * whiten[item, 1, i] + dz * whiten[item, 2, i]
                    ) ** 2
                if square > 16:
                    continue
                cost = square / 2.0
                for column in range(looks.shape[1]):
                    cost += min(abs(looks[row, column] - parent_looks[item, column]), 5.0)
                if cost < costs[last]:
                    slot = last
                    while slot > 0 and costs[slot - 1] > cost:
                        found[item, slot], costs[slot] = found[item, slot - 1], costs[slot - 1]
                        slot -= 1
                    found[item, slot], costs[slot] = row, cost
            leaf = next_leaf(tree, leaf, x, y, z, limits[item])
