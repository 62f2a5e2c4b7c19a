"""Entropic transport with dustbins (eq. 61, with the marginals of appendix D.4.1) on a sparse graph.

The dustbins' own potentials act only through the mass in their corner, which equals the matched mass. So this
solves a partial transport, whose gains fall by the entropy times the logarithm of that mass. It works with
logarithms, so that nothing underflows, and revisits only the rows whose neighbours have changed.
"""

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows
from gsjepa.matching.compiled import kernel

_COOLING = 3.0
_WARM_ITERATIONS = 30


def transport(
    sources: Rows,
    targets: Rows,
    costs: Floats,
    dustbin_cost: float,
    entropy: float,
    iterations: int = 200,
    tolerance: float = 1e-7,
) -> Floats:
    """(E,) the mass on each edge, where every row has mass 1 and sends the rest to its dustbin."""
    if not len(costs):
        return np.zeros(0)
    gains = 2 * dustbin_cost - costs.astype(np.float64)
    sides = [_adjacency(own, other, gains) for own, other in ((sources, targets), (targets, sources))]
    prices = []
    for own in (sources, targets):
        prices.append(np.zeros(own.max() + 1))
        np.maximum.at(prices[-1], own, gains / 2)
    corner = np.log(max(min((price > 0).sum() for price in prices), 1))
    # A loser of a contest gives way by about the entropy in each iteration, so start warm.
    stages = int(np.log(max(gains.max() / 8 / entropy, 1)) / np.log(_COOLING) + 0.5)
    for stage in range(stages, -1, -1):
        heat = entropy * _COOLING**stage
        if stage == stages:
            for price in prices:
                price -= np.minimum(price, entropy * corner / 2)
        rounds, slack = (_WARM_ITERATIONS, 0.02) if stage else (iterations, tolerance)
        stale = [np.ones(len(price), bool) for price in prices]
        for done in range(1, rounds + 1):
            for side in (0, 1):
                shared = prices[side], prices[1 - side], stale[side], stale[1 - side]
                _sweep(*sides[side], *shared, entropy * corner, heat, slack)
            settled = not stale[0].any()
            if not stage and (settled or done % 8 == 0) and done < rounds:
                mass = np.exp((gains - prices[0][sources] - prices[1][targets]) / entropy - corner).sum()
                error = np.log(mass + 1e-300) - corner
                if abs(error) > 10 * tolerance:
                    # With few matches, mass falls as the corner grows; a full step would swing for ever.
                    corner += error * (1 if abs(error) < 0.1 and mass > 50 else 0.5)
                    stale[0][:], stale[1][:], settled = True, True, False
            if settled:
                break
    mass = np.exp(np.minimum((gains - prices[0][sources] - prices[1][targets]) / entropy - corner, 0))
    for own in (sources, targets):
        mass /= np.maximum(np.bincount(own, mass), 1)[own]
    return mass


def _adjacency(own: Rows, other: Rows, gains: Floats) -> tuple[Rows, Rows, Floats]:
    order = np.argsort(own, kind="stable")
    return np.concatenate([[0], np.cumsum(np.bincount(own))]), other[order].astype(np.int64), gains[order]


@kernel
def _sweep(
    starts: Rows,
    others: Rows,
    gains: Floats,
    prices: Floats,
    other_prices: Floats,
    stale: Mask,
    other_stale: Mask,
    toll: float,
    entropy: float,
    tolerance: float,
) -> None:
    for row in range(len(prices)):
        if not stale[row]:
            continue
        stale[row], top = False, 0.0
        for edge in range(starts[row], starts[row + 1]):
            top = max(top, gains[edge] - toll - other_prices[others[edge]])
        total = np.exp(-top / entropy)
        for edge in range(starts[row], starts[row + 1]):
            total += np.exp((gains[edge] - toll - other_prices[others[edge]] - top) / entropy)
        price = top + entropy * np.log(total)
        if abs(price - prices[row]) > tolerance * entropy:
            for edge in range(starts[row], starts[row + 1]):
                other_stale[others[edge]] = True
        prices[row] = price
