"""The plan as a matrix: by runs of groups, by groups, by runs of Gaussians, then one by one."""

import math
from dataclasses import dataclass

import numpy as np

from gsviewer.inspection.following import origins
from gsviewer.inspection.tables import Column, Row, Table
from gsviewer.inspection.views.correspondence.findings import Findings, Rows, Values

Window = tuple[tuple[int, int], tuple[int, int]]  # the ranks of the sources, and of the targets, in view

SIDE = 48  # the most cells along an axis
_DUST = 0.005  # less mass than this is what the solver has left over


@dataclass(frozen=True, eq=False)
class Ranking:
    """The valid rows of each state by group, and within a group so that partners lie on the diagonal."""

    findings: Findings
    rows: tuple[Rows, Rows]
    ranks: Rows  # of each row in its own state, or -1

    @classmethod
    def of(cls, findings: Findings) -> "Ranking":
        plan, ranks = findings.match.plan, np.full(len(findings.means) + 1, -1)

        def ranked(side: int, partners: Rows) -> Rows:
            span = findings.span(side)
            order = span.start + np.lexsort((partners, partners < 0, findings.groups[span]))
            order = order[findings.valid[order]]
            ranks[order] = np.arange(len(order))
            return order

        sources = ranked(0, origins(plan.T))
        return cls(findings, (sources, ranked(1, ranks[origins(plan)])), ranks[:-1])

    @property
    def whole(self) -> Window:
        return (0, len(self.rows[0])), (0, len(self.rows[1]))

    def around(self, rows: Rows) -> Window:
        """The smallest usual window that shows these rows one by one, or as many of them as fit."""
        sides = [self.ranks[rows[(rows >= self.findings.offset) == side]] for side in (0, 1)]
        spans = []
        for side, own in enumerate(sides):
            count = len(self.rows[side])
            middle = (
                np.median(own) if len(own) else np.median(sides[1 - side]) * count / len(self.rows[1 - side])
            )
            start = int(np.clip(middle - SIDE // 4, 0, max(count - SIDE // 2, 0)))
            spans.append((start, min(start + SIDE // 2, count)))
        return spans[0], spans[1]


@dataclass(frozen=True, eq=False)
class Matrix:
    """Sources run down and targets across. The last row and the last column are the dustbin's."""

    ranking: Ranking
    window: Window
    cuts: tuple[Rows, Rows]  # the ranks at which each axis's cells start, and the end
    mass: Values
    by_groups: tuple[bool, bool]  # whether each axis is cut where groups end

    @classmethod
    def of(cls, ranking: Ranking, window: Window | None = None) -> "Matrix":
        findings, window = ranking.findings, window or ranking.whole
        groups = [
            findings.groups[rows[slice(*span)]] for rows, span in zip(ranking.rows, window, strict=True)
        ]
        down, across = (max(map(len, groups)) > SIDE and bool(np.diff(own).any()) for own in groups)
        by_groups = (down, across)
        # Both axes take the same runs of groups, so that a group meets itself on the diagonal.
        labels = np.union1d(
            *(own if grouped else own[:0] for own, grouped in zip(groups, by_groups, strict=True))
        )
        firsts = labels[:: max(math.ceil(len(labels) / SIDE), 1)]
        cuts = [
            np.union1d(start + np.searchsorted(own, firsts), stop)
            if grouped
            else np.unique(np.linspace(start, stop, SIDE + 1).astype(int))
            for (start, stop), own, grouped in zip(window, groups, by_groups, strict=True)
        ]
        cells = np.full(len(findings.means), -1)
        mass = np.zeros((len(cuts[0]), len(cuts[1])))
        for side, (start, stop) in enumerate(window):
            rows, count = ranking.rows[side][start:stop], len(cuts[side]) - 1
            cells[rows] = index = np.repeat(np.arange(count), np.diff(cuts[side]))
            (mass.T if side else mass)[:-1, -1] = np.bincount(index, findings.dustbin[rows], count)
        starts, ends = cells[findings.starts], cells[findings.ends]
        inside = (starts >= 0) & (ends >= 0)
        flat = starts[inside] * mass.shape[1] + ends[inside]
        mass += np.bincount(flat, findings.mass[inside], mass.size).reshape(mass.shape)
        return cls(ranking, window, (cuts[0], cuts[1]), mass, by_groups)

    @property
    def single(self) -> bool:
        """Whether each cell is one edge."""
        return all((np.diff(cuts) == 1).all() for cuts in self.cuts)

    @property
    def grain(self) -> str:
        """What its cells are."""
        if not any(self.by_groups):
            return "Gaussians" if self.single else "Runs of Gaussians"
        return (
            "Runs of groups" if any(np.ptp(self.groups(side), axis=0).any() for side in (0, 1)) else "Groups"
        )

    @property
    def shares(self) -> Values:
        """The mass of each cell for each Gaussian on its shorter side, from 0 to 1."""
        down, across = (np.append(np.diff(cuts), np.inf) for cuts in self.cuts)
        return (self.mass * (self.mass >= _DUST) / np.minimum.outer(down, across)).clip(0, 1)

    def rows_in(self, side: int, cell: int) -> Rows:
        """None for the dustbin."""
        cuts = self.cuts[side]
        return self.ranking.rows[side][cuts[cell] : cuts[min(cell + 1, len(cuts) - 1)]]

    def cells_of(self, side: int, rows: Rows) -> Rows:
        """Those along an axis that hold any of `rows`."""
        cuts, chosen = self.cuts[side], self.ranking.findings.flagged(rows)
        return np.flatnonzero(np.logical_or.reduceat(chosen[self.ranking.rows[side][: cuts[-1]]], cuts[:-1]))

    def holds(self, rows: Rows) -> bool:
        ranks = self.ranking.ranks[rows]
        spans = np.array(self.window)[(rows >= self.ranking.findings.offset).astype(int)]
        return bool(((spans[:, 0] <= ranks) & (ranks < spans[:, 1])).all())

    def table(self) -> Table:
        cells = np.argwhere(self.mass).tolist()
        rows = (
            Row((self.name(0, down), self.name(1, across), float(self.mass[down, across])))
            for down, across in cells
        )
        return Table("Plan matrix", tuple(Column(name, "") for name in ("From", "To", "Mass")), tuple(rows))

    def groups(self, side: int) -> Rows:
        """(2, cells) the first and the last group in each cell."""
        cuts = self.cuts[side]
        return self.ranking.findings.groups[self.ranking.rows[side][[cuts[:-1], cuts[1:] - 1]]]

    def name(self, side: int, cell: int) -> str:
        rows, findings = self.rows_in(side, cell), self.ranking.findings
        if len(rows) == 1:
            return f"row {findings.locate(int(rows[0]))[1]}"
        if self.by_groups[side] and len(rows):
            first, last = ("none" if label < 0 else label for label in findings.groups[rows[[0, -1]]])
            return f"group {first}" if first == last else f"groups {first} to {last}"
        return f"{len(rows):,} Gaussians" if len(rows) else "dustbin"

    def opened(self, down: int, across: int) -> Window:
        """What lies inside a cell. A dustbin's cell keeps all of the other axis."""
        first, second = (
            (int(cuts[cell]), int(cuts[cell + 1])) if cell + 1 < len(cuts) else span
            for cuts, cell, span in zip(self.cuts, (down, across), self.window, strict=True)
        )
        return first, second
