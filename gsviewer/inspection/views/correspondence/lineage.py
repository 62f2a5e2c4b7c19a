"""The ancestors and descendants of some Gaussians, over the frames about them. Traced in the background."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsviewer.inspection.tables import Column, Row, Table
from gsviewer.inspection.views.correspondence.choices import Matcher
from gsviewer.inspection.views.correspondence.matches import Matches

Node = tuple[int, int]  # a frame, and a row of it

_ROWS_MATCHED = 250_000  # each way, which sets how many frames it reaches
_REACH = (2, 10)
_WIDEST = 10  # Gaussians followed through one frame
_LEAST_MASS = 0.25


@dataclass(frozen=True)
class Lineage:
    seeds: frozenset[Node]
    levels: dict[Node, float]  # every node, and how high it is drawn
    links: dict[tuple[Node, Node], float]  # the mass from the earlier to the later
    events: dict[Node, int]  # the kind of event that a node is the hub of
    frames: tuple[int, int]  # the first and the last that were searched

    def table(self) -> Table:
        rows = (Row((*earlier, later[1], mass)) for (earlier, later), mass in sorted(self.links.items()))
        names = ("Frame", "Row", "Row in the next frame", "Mass")
        return Table("Lineage", tuple(Column(name, "") for name in names), tuple(rows))


def trace(matches: Matches, matcher: Matcher, seeds: frozenset[Node], progress: Progress) -> Lineage:
    scene = matches.opened.scene
    first, last = min(seeds)[0], max(seeds)[0]
    reach = int(np.clip(_ROWS_MATCHED // max(len(scene[first]), 1), *_REACH))
    start, end = max(first - reach, 0), min(last + reach, len(scene) - 1)
    nodes: set[Node] = set(seeds)
    links: dict[tuple[Node, Node], float] = {}
    hubs: dict[Node, int] = {}
    done = 0
    for way, frames in ((1, range(first, end)), (-1, range(last, start, -1))):
        kin = set(seeds)
        for frame in frames:
            progress("Tracing the lineage", done := done + 1, end - start + last - first)
            if not (rows := sorted(row for at, row in kin if at == frame)[:_WIDEST]):
                continue
            earlier = min(frame, frame + way)
            try:
                found = matches.step(earlier, 1, matcher, progress)
            except InputError:
                break
            edges = (found.plan[rows] if way > 0 else found.plan[:, rows].T).tocoo()
            for index, other, mass in zip(
                edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True
            ):
                if mass >= _LEAST_MASS:
                    here, there = (frame, rows[index]), (frame + way, other)
                    kin.add(there)
                    links[min(here, there), max(here, there)] = mass
            # A split or a death is drawn on its one source, and a merge or a birth on its one target.
            kinds = found.events.kinds.numpy()
            for at, members, own in (
                (earlier, found.events.sources, (0, 3)),
                (earlier + 1, found.events.targets, (1, 2)),
            ):
                present = [row for when, row in kin if when == at]
                for event, index in zip(*members[:, present].nonzero(), strict=True):
                    if kinds[event] in own:
                        hubs[at, present[index]] = int(kinds[event])
        nodes |= kin
    return Lineage(seeds, _levels(nodes, links), links, hubs, (start, end))


def _levels(nodes: set[Node], links: dict[tuple[Node, Node], float]) -> dict[Node, float]:
    """Each lies level with its parents, as far as its neighbours leave room."""
    parents = defaultdict(list)
    for parent, child in links:
        parents[child].append(parent)
    levels: dict[Node, float] = {}
    for frame in sorted({frame for frame, _ in nodes}):
        own = sorted(node for node in nodes if node[0] == frame)
        wished = {node: float(np.mean([levels[it] for it in parents[node]])) for node in own if parents[node]}
        top = max(wished.values(), default=-1.0)
        wished |= {node: top + place for place, node in enumerate((it for it in own if it not in wished), 1)}
        own.sort(key=wished.__getitem__)
        wanted, steps = np.array([wished[node] for node in own]), np.arange(len(own))
        spaced = np.maximum.accumulate(wanted - steps) + steps
        levels |= dict(zip(own, (spaced + (wanted - spaced).mean()).tolist(), strict=True))
    return levels
