"""Merges: a merged Gaussian has the moments of two neighbours, under weights that the scene reveals."""

from dataclasses import dataclass, replace

import numpy as np

from gsjepa.matching.arrays import Floats, Rows, quantile, squared
from gsjepa.matching.candidates import Graph, Scorer
from gsjepa.matching.clouds import COLOR, FEATURES, OPACITY, ORIENTATION, SHAPE, SIZE, STARTS, write_form
from gsjepa.matching.evidence import Gauge, fit_gauge, looks_costs, position_costs
from gsjepa.matching.kdtree import build_tree, nearest
from gsjepa.matching.proposals import Prices, Proposals

_NEAREST = 6
_TAILS = 6.0
_EXACT = 1.0  # the cost of supposing that a merged row lies on the mean, up to noise
# A parent's weight is opacity ** p * size ** q: equal, opacity, volume, both, or opacity and area.
_RULES = np.array([[0, 0], [1, 0], [0, 3], [1, 3], [1, 2]], np.float32)


@dataclass(frozen=True)
class Merges:
    """Candidate triples, and what is known so far of how this scene merges."""

    scorer: Scorer
    first: Rows  # (T,) placements
    second: Rows  # (T,)
    targets: Rows  # (T,)
    shares: Floats  # (T, rules): the weight of the second parent
    misses: Floats  # (T, rules): squared, from the weighted mean to the target
    apart: Floats  # (T,) squared, between the parents
    gauge: Gauge
    rule: int = 0
    slack: float = 0.15  # how far the target may lie from the mean, as a share of the parents' distance
    reach: float = 0.6  # how far apart parents are, in spacings on one axis

    @classmethod
    def among(cls, scorer: Scorer, placements: Rows, targets: Rows) -> "Merges":
        placed = scorer.placed
        tree = build_tree(placed.points[placements])
        found, near = nearest(tree, scorer.b.tree.points[targets], _NEAREST)
        spokes = tree.points[found] - scorer.b.tree.points[targets, None]
        found = placements[tree.order][found]
        left, right = np.triu_indices(found.shape[1], 1)
        # The target must lie near the segment between its parents.
        dots = (spokes @ spokes.transpose(0, 2, 1))[:, left, right]
        apart = (near[:, left] + near[:, right] - 2 * dots).clip(min=1e-30)
        along = ((near[:, left] - dots) / apart).clip(0, 1)
        across = near[:, left] - 2 * along * (near[:, left] - dots) + along**2 * apart
        items, pairs = np.nonzero(across < 20 * scorer.variance[found[:, left]] + 0.01 * apart)
        first, second, targets = found[items, left[pairs]], found[items, right[pairs]], targets[items]
        rows = placed.rows[first], placed.rows[second]
        before = squared(scorer.a.tree.points[rows[0]] - scorer.a.tree.points[rows[1]])
        apart = np.maximum(apart[items, pairs], before)
        kept = (rows[0] != rows[1]) & (apart < 16 * scorer.a.spacing[rows[0]] * scorer.a.spacing[rows[1]])
        first, second, targets, apart = first[kept], second[kept], targets[kept], apart[kept]

        logs = [
            np.column_stack(
                [np.log(placed.looks[side, STARTS[OPACITY]].clip(min=1e-6)), placed.looks[side, 0]]
            )
            for side in (first, second)
        ]
        shares = 1 / (1 + np.exp(((logs[0] - logs[1]) @ _RULES.T).clip(-30, 30)))
        start, step = (
            placed.points[first] - scorer.b.tree.points[targets],
            placed.points[second] - placed.points[first],
        )
        misses = squared(start[:, None] + shares[..., None] * step[:, None])
        return cls(scorer, first, second, targets, shares, misses, apart, _first_gauge(scorer))

    def propose(self, prices: Prices, prior: float) -> Proposals:
        scorer = self.scorer
        rows = scorer.placed.rows[self.first], scorer.placed.rows[self.second]
        spacing = np.sqrt(scorer.a.spacing[rows[0]] * scorer.a.spacing[rows[1]])
        pairing = position_costs(
            self.apart / (self.reach * spacing) ** 2, 3 * np.log(self.reach), np.ones(1), _TAILS
        )
        own = (prices.partners[rows[0]] == self.targets) | (prices.partners[rows[1]] == self.targets)
        paid = prices.source[rows[0]] + prices.source[rows[1]] + np.where(own, 0, prices.target[self.targets])
        exact = replace(self, slack=0)._position(self.rule, slice(None)) + _EXACT
        position = np.minimum(self._position(self.rule, slice(None)), exact)
        position += pairing + scorer.doubt[self.second]
        budget = 3 * prices.dustbin - prior - paid
        # Looks are dear to compute, and can earn only so much more than the one match that a merge replaces.
        earned = np.where(own & (paid == prices.target[self.targets]), paid, 0)
        kept = np.flatnonzero((budget - position + earned > -25) & (position < 6))

        first, second, targets = self.first[kept], self.second[kept], self.targets[kept]
        looks = looks_costs(
            self._looks(kept), np.arange(len(kept)), scorer.b, targets, scorer.gauge, self.gauge
        )
        terms = scorer.terms(first, targets, position[kept], looks)
        edges = Graph(np.concatenate([first, second]), np.tile(targets, 2), np.tile(terms, (2, 1)))
        return Proposals(
            edges, np.tile(np.arange(len(kept)), 2), budget[kept] - terms.sum(1), np.tile(kept, 2)
        )

    def with_best_rule(self, prices: Prices) -> "Merges":
        """The rule under which most targets land on the mean of two rows that nothing else explains."""
        rows = self.scorer.placed.rows
        free = np.flatnonzero(
            np.minimum(prices.source[rows[self.first]], prices.source[rows[self.second]]) == 0
        )
        sharp = replace(self, slack=0.03)
        fits = [np.minimum(sharp._position(rule, free), 0).sum() for rule in range(len(_RULES))]
        return replace(self, rule=int(np.argmin(fits)))

    def learned(self, chosen: Proposals) -> "Merges":
        triples = np.unique(chosen.origins)
        if len(triples) < 4:
            return self
        scorer = self.scorer
        rule = min(range(len(_RULES)), key=lambda rule: self._position(rule, triples).sum())
        trials = [replace(self, rule=rule, slack=slack) for slack in (0.02, 0.04, 0.08, 0.15)]
        best = min(trials, key=lambda trial: trial._position(rule, triples).sum())
        changes = scorer.b.looks[self.targets[triples]] - best._looks(triples)
        spacing = scorer.a.spacing[scorer.placed.rows[self.first[triples]]]
        reach = np.sqrt(quantile(self.apart[triples] / spacing**2, 0.75) / 4)
        gauge = fit_gauge(changes, _first_gauge(scorer), scorer.gauge.noise, 3)
        return replace(best, gauge=gauge, reach=float(max(reach, 0.3)))

    def _position(self, rule: int, triples: Rows | slice) -> Floats:
        variance = self.scorer.variance[self.first[triples]] + self.slack**2 * self.apart[triples]
        spacing = self.scorer.b.spacing[self.targets[triples]]
        return position_costs(self.misses[triples, rule] / variance, 1.5 * np.log(variance), spacing, _TAILS)

    def _looks(self, triples: Rows) -> Floats:
        """(T, D) the looks of the Gaussian with the parents' moments."""
        placed, first, second = self.scorer.placed, self.first[triples], self.second[triples]
        share = self.shares[triples, self.rule, None]
        looks = (1 - share) * placed.looks[first] + share * placed.looks[second]
        looks[:, STARTS[OPACITY]] = self._opacities(triples, looks[:, STARTS[OPACITY]])
        step, share = placed.points[second] - placed.points[first], share[..., None]
        covars = (1 - share) * placed.covars[first] + share * placed.covars[second]
        covars += share * (1 - share) * step[:, :, None] * step[:, None, :]
        write_form(looks, covars, np.sqrt(np.linalg.eigvalsh(covars).clip(min=1e-30)))
        return looks

    def _opacities(self, triples: Rows, mean: Floats) -> Floats:
        """The parents' `mean`, their larger, or one over the other: whichever is nearest the target's."""
        opacities = self.scorer.placed.looks[:, STARTS[OPACITY]]
        first, second = opacities[self.first[triples]], opacities[self.second[triples]]
        choices = np.stack([mean, np.maximum(first, second), first + second - first * second])
        misses = abs(choices - self.scorer.b.looks[self.targets[triples], STARTS[OPACITY]])
        return choices[misses.argmin(0), np.arange(len(triples))]


def _first_gauge(scorer: Scorer) -> Gauge:
    least = {SIZE: 0.15, SHAPE: 0.2, COLOR: 0.01, OPACITY: 0.15, ORIENTATION: 0.08, FEATURES: 0.1}
    return Gauge(scorer.gauge.offset, np.hypot(scorer.gauge.noise, [least[block] for block in sorted(least)]))
