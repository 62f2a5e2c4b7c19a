"""A newborn row that happens to look like a neighbour passes for its clone. Captures hold many such."""

import numpy as np

from gsjepa.matching.arrays import Mask, spread_over
from gsjepa.matching.clouds import SIZE
from gsjepa.matching.proposals import Prices, Proposals
from gsjepa.matching.splits import Splits
from gsjepa.matching.twins import likest

_SLACK = 2.0  # nats: a newborn row has its pick of parents, and here each row tries only one


def beyond_chance(splits: Splits, chosen: Proposals, prices: Prices, newborn: int) -> Mask:
    """Which `chosen` splits stand, where `newborn` targets have no account at all.

    The rows that lived on show how well a row passes for a neighbour's clone by chance. Clones stand down to
    the cost at which as many are likely to be false as true.
    """
    scorer, edges, count = splits.scorer, chosen.edges, len(chosen.gains)
    own = prices.partners[scorer.placed.rows[edges.placements]] == edges.targets
    resized = abs(scorer.growth(edges.placements, edges.targets)) > 3 * scorer.gauge.noise[SIZE]
    is_clone = (np.bincount(chosen.owners, own, count) > 0) & (
        np.bincount(chosen.owners, resized, count) == 0
    )
    if not (newborn and is_clone.any() and scorer.informative[SIZE]):
        return np.ones(count, bool)
    costs = np.full(count, np.inf)
    np.minimum.at(costs, chosen.owners[~own], edges.costs[~own])

    survivors = np.flatnonzero(prices.placements >= 0)
    survivors = survivors[spread_over(len(survivors), int(np.clip(3 * newborn, 200, 3000)))]
    parents = prices.placements[likest(scorer, survivors)[0]]
    by_chance = np.sort(splits.child_costs(parents[parents >= 0], survivors[parents >= 0]))

    ranked = np.sort(costs[is_clone])
    shares = np.searchsorted(by_chance, ranked + _SLACK) / (len(survivors) + 1)
    profit = np.arange(1, len(ranked) + 1) - 2 * newborn * shares / (1 - shares)
    return ~is_clone | (costs <= ranked[profit.argmax()]) & (profit.max() > 0)
