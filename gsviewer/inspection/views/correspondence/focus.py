"""What is selected in a match: an event, a Gaussian, an edge, or many rows."""

from dataclasses import dataclass

import numpy as np

from gsviewer.inspection.views.correspondence.findings import Findings, Rows, Values

_FELT = 0.01  # the least mass that makes a row another's partner
_ROOM = 2.5  # a close-up holds Gaussians this many times as large
_COMPANY = 10  # neighbours, over both states, that it tries to hold as well


@dataclass(frozen=True, eq=False)
class Focus:
    chosen: Rows  # sorted
    rows: Rows  # those, and their partners if they are few
    edges: Rows  # that touch the chosen rows, heaviest first
    event: int | None = None  # that the rows belong to
    close: bool = False  # isolated, as ellipsoids among faded neighbours
    label: str = ""  # what many rows have in common

    @classmethod
    def on_event(cls, findings: Findings, event: int) -> "Focus":
        rows = findings.rows_of(event)
        return cls(rows, rows, _edges(findings, rows), event, close=True)

    @classmethod
    def on_gaussian(cls, findings: Findings, row: int, *, close: bool = False) -> "Focus":
        chosen, event = np.array([row]), int(findings.event_of[row])
        edges = _edges(findings, chosen)
        felt = edges[findings.mass[edges] >= _FELT]
        kin = findings.rows_of(event) if event >= 0 else chosen
        rows = np.unique(np.concatenate([kin, findings.starts[felt], findings.ends[felt]]))
        return cls(chosen, rows, edges, event if event >= 0 else None, close)

    @classmethod
    def on_many(cls, findings: Findings, rows: Rows, label: str) -> "Focus":
        rows = np.flatnonzero(findings.flagged(rows))  # sorted, far sooner than by `np.unique`
        return cls(rows, rows, _edges(findings, rows), label=label)

    @classmethod
    def again(cls, findings: Findings, chosen: Rows, close: bool, label: str) -> "Focus":
        """What was chosen in another match of the same states."""
        if label:
            return cls.on_many(findings, chosen, label)
        event = int(findings.event_of[chosen].max())
        if len(chosen) > 1 and event >= 0:
            return cls.on_event(findings, event)
        return cls.on_gaussian(findings, int(chosen[0]), close=close)

    def gaps(self, findings: Findings) -> Values:
        """(N, 3) between neighbouring rows of one state."""
        return np.diff(findings.means[self.rows], axis=0)[np.diff(self.rows >= findings.offset) == 0]

    def extent(self, findings: Findings) -> tuple[Values, Values]:
        """Means and scales that frame it with some neighbours."""
        means, scales = findings.means[self.rows], _ROOM * np.abs(findings.column("scales", self.rows))
        # Where Gaussians lie far apart for their size, it backs off, but not until they are specks.
        farthest = 6 * scales.max()
        slab = np.flatnonzero(np.abs(findings.means[:, 0] - means[0, 0]) <= farthest)
        apart = np.sort(np.linalg.norm(findings.means[slab[findings.valid[slab]]] - means[0], axis=1))
        return means, np.maximum(scales, apart[_COMPANY:].min(initial=farthest) / 2)


def _edges(findings: Findings, rows: Rows) -> Rows:
    chosen = findings.flagged(rows)
    edges = np.flatnonzero(chosen[findings.starts] | chosen[findings.ends])
    return edges[np.argsort(-findings.mass[edges], kind="stable")]
