"""The plan as a matrix: by groups, then by runs of Gaussians, then one by one."""

from dataclasses import dataclass

import numpy as np

from gsviewer.inspection.following import origins
from gsviewer.inspection.tables import Column, Row, Table
from gsviewer.inspection.views.correspondence.findings import Findings, Rows, Values

Window = tuple[tuple[int, int], tuple[int, int]]  # the ranks of the sources, and of the targets, in view

SIDE = 48  # the most cells along an axis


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
    by_group: bool

    @classmethod
    def of(cls, ranking: Ranking, window: Window | None = None) -> "Matrix":
        findings, window = ranking.findings, window or ranking.whole
        borders = [np.flatnonzero(np.diff(findings.groups[rows])) + 1 for rows in ranking.rows]
        large = max(stop - start for start, stop in window) > SIDE
        by_group = bool(window == ranking.whole and large and any(map(len, borders)))
        cuts = [
            np.unique([start, *own, stop] if by_group else np.linspace(start, stop, SIDE + 1).astype(int))
            for (start, stop), own in zip(window, borders, strict=True)
        ]
        cells = np.full(len(findings.means), -1)
        mass = np.zeros((len(cuts[0]), len(cuts[1])))
        for side, (start, stop) in enumerate(window):
            rows, index = (
                ranking.rows[side][start:stop],
                np.repeat(np.arange(len(cuts[side]) - 1), np.diff(cuts[side])),
            )
            cells[rows] = index
            (mass.T if side else mass)[:-1, -1] = np.bincount(
                index, findings.dustbin[rows], len(cuts[side]) - 1
            )
        down, across = cells[findings.starts], cells[findings.ends]
        inside = (down >= 0) & (across >= 0)
        flat = down[inside] * mass.shape[1] + across[inside]
        mass += np.bincount(flat, findings.mass[inside], mass.size).reshape(mass.shape)
        return cls(ranking, window, (cuts[0], cuts[1]), mass, by_group)

    @property
    def single(self) -> bool:
        """Whether each cell is one edge."""
        return all((np.diff(cuts) == 1).all() for cuts in self.cuts)

    @property
    def shares(self) -> Values:
        """The mass of each cell for each Gaussian on its shorter side, from 0 to 1."""
        down, across = (np.append(np.diff(cuts), np.inf) for cuts in self.cuts)
        return (self.mass / np.minimum.outer(down, across)).clip(0, 1)

    def rows_in(self, side: int, cell: int) -> Rows:
        """None for the dustbin."""
        cuts = self.cuts[side]
        return self.ranking.rows[side][cuts[cell] : cuts[min(cell + 1, len(cuts) - 1)]]

    def cells_of(self, side: int, rows: Rows) -> Rows:
        """Those along an axis that hold any of `rows`."""
        ranks = self.ranking.ranks[rows[(rows >= self.ranking.findings.offset) == side]]
        ranks = ranks[(ranks >= self.window[side][0]) & (ranks < self.window[side][1])]
        return np.unique(np.searchsorted(self.cuts[side], ranks, "right") - 1)

    def holds(self, rows: Rows) -> bool:
        ranks, spans = (
            self.ranking.ranks[rows],
            np.array(self.window)[(rows >= self.ranking.findings.offset).astype(int)],
        )
        return bool(((spans[:, 0] <= ranks) & (ranks < spans[:, 1])).all())

    def table(self) -> Table:
        cells = np.argwhere(self.mass).tolist()
        rows = (
            Row((self.name(0, down), self.name(1, across), float(self.mass[down, across])))
            for down, across in cells
        )
        return Table("Plan matrix", tuple(Column(name, "") for name in ("From", "To", "Mass")), tuple(rows))

    def groups(self, side: int) -> Rows:
        """The group at the start of each cell."""
        return self.ranking.findings.groups[self.ranking.rows[side][self.cuts[side][:-1]]]

    def name(self, side: int, cell: int) -> str:
        rows, findings = self.rows_in(side, cell), self.ranking.findings
        if len(rows) == 1:
            return f"row {findings.locate(int(rows[0]))[1]}"
        if self.by_group and len(rows):
            return f"group {findings.groups[rows[0]]}"
        return f"{len(rows):,} Gaussians" if len(rows) else "dustbin"

    def opened(self, down: int, across: int) -> Window:
        """What lies inside a cell. A dustbin's cell keeps all of the other axis."""
        first, second = (
            (int(cuts[cell]), int(cuts[cell + 1])) if cell + 1 < len(cuts) else span
            for cuts, cell, span in zip(self.cuts, (down, across), self.window, strict=True)
        )
        return first, second
