"""Proposed splits and merges, and the contest between them for rows."""

from dataclasses import dataclass

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, best_of_each
from gsjepa.matching.candidates import Graph


@dataclass(frozen=True)
class Prices:
    """What an event must pay for a row: the gain of the one-to-one match that it would break."""

    source: Floats  # (N,)
    target: Floats  # (N',)
    partners: Rows  # (N,) the target of that match, or -1
    placements: Rows  # (N',) the placement that a target is matched to, or -1
    dustbin: float


@dataclass(frozen=True)
class Proposals:
    edges: Graph
    owners: Rows  # (E,) the proposal that each edge belongs to
    gains: Floats  # (proposals,) in nats, over the best other account of their rows
    origins: Rows  # (E,) the proposer's own number for each edge

    def only(self, chosen: Mask) -> "Proposals":
        kept = chosen[self.owners]
        return Proposals(
            self.edges[kept],
            (np.cumsum(chosen) - 1)[self.owners[kept]],
            self.gains[chosen],
            self.origins[kept],
        )


def choose(kinds: list[Proposals], rows: Rows, prices: Prices) -> list[Proposals]:
    """Those that gain most and share no row, of each kind. `rows` gives the source row of each placement."""
    firsts = np.cumsum([0, *(len(kind.gains) for kind in kinds)])
    gains = np.concatenate([kind.gains for kind in kinds])
    owners = np.tile(
        np.concatenate([kind.owners + first for kind, first in zip(kinds, firsts, strict=False)]), 2
    )
    edges = Graph.join(*(kind.edges for kind in kinds))
    claims = np.concatenate([rows[edges.placements], len(prices.source) + edges.targets])
    count = len(prices.source) + len(prices.target)
    rank = np.argsort(np.argsort(-gains)).astype(np.float64)
    chosen, alive = np.zeros(len(gains), bool), gains > 0
    while alive.any():
        claims, owners = claims[alive[owners]], owners[alive[owners]]
        outbid = owners[best_of_each(claims, rank[owners], count)[claims]] != owners
        chosen |= alive & (np.bincount(owners, outbid, len(gains)) == 0)
        taken = np.zeros(count, bool)
        taken[claims[chosen[owners]]] = True
        alive &= np.bincount(owners, taken[claims], len(gains)) == 0
    return [kind.only(part) for kind, part in zip(kinds, np.split(chosen, firsts[1:-1]), strict=True)]
