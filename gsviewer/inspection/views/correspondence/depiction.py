"""Everything that decides the pictures, as one value that a job can take away."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gsviewer.inspection.choices import Look
from gsviewer.inspection.views.correspondence.bodies import Bodies
from gsviewer.inspection.views.correspondence.choices import APART, DUSTBIN, Arrangement, Sieve
from gsviewer.inspection.views.correspondence.findings import Findings, Mask, Rows, Values
from gsviewer.inspection.views.correspondence.focus import Focus
from gsviewer.inspection.views.correspondence.listing import in_groups
from gsviewer.inspection.views.correspondence.sight import Sight

_MOST_MARKS = 32
_MOST_EDGES = 12_000
_MOST_LONG_EDGES = 150  # from one state across to the other
_SMALL_PLAN = 300  # edges; so few are all drawn by default


@dataclass(frozen=True, eq=False)
class Depiction:
    findings: Findings
    bodies: Bodies
    arrangement: Arrangement
    sieve: Sieve
    events: Rows  # those that pass the filters
    focus: Focus | None
    sight: Sight
    look: Look
    group: int | None

    @property
    def close(self) -> bool:
        return self.focus is not None and self.focus.close

    @property
    def dustbin(self) -> bool:
        """Whether colours show dustbin mass, which markers would cover."""
        return self.look.colour_by == DUSTBIN

    @cached_property
    def shifts(self) -> Values:
        """(2, 3) how far each state is drawn from where it is."""
        apart = self.arrangement.layout == APART and not self.close
        return self.bodies.shifts(self.arrangement.across) if apart else np.zeros((2, 3))

    @cached_property
    def passes(self) -> Mask:
        """(V + 1,) so that -1, for no event, reads False."""
        passes = np.zeros(len(self.findings.kinds) + 1, bool)
        passes[self.events] = True
        return passes

    @cached_property
    def in_groups(self) -> Mask:
        """(R,) the rows of the groups that are shown."""
        return in_groups(self.findings.groups, self.look, self.group)

    @cached_property
    def marked(self) -> Rows:
        """The events with a marker: the selected one, then the surest of each kind in turn."""
        findings = self.findings
        if self.close or self.dustbin:
            return np.empty(0, np.int64)
        events = findings.marking_order[self.passes[findings.marking_order]]
        if self.focus and self.focus.event is not None:
            events = np.append(self.focus.event, events[events != self.focus.event])
        before, after = findings.places[:, events]
        return events[self.sight.spread(np.where(np.isnan(before), after, before), _MOST_MARKS)]

    @cached_property
    def edges(self) -> Rows:
        """Those drawn, the most telling first."""
        findings, sieve = self.findings, self.sieve
        selected = self.focus.edges if self.focus else np.empty(0, np.int64)
        selected = selected[findings.mass[selected] >= sieve.least_mass]
        most = _MOST_LONG_EDGES if self.shifts.any() else _MOST_EDGES
        if self.close or sieve.edges == "selected" or (self.dustbin and sieve.edges == "changed"):
            return sampled(selected, most)
        of_event = self.passes[findings.edge_event]
        of_marked = np.isin(findings.edge_event, self.marked, kind="table")
        wanted = (of_event | (findings.edge_event < 0)) & (findings.mass >= sieve.least_mass)
        if sieve.edges in ("persistent", "transported"):
            wanted &= findings.persistent == (sieve.edges == "persistent")
        elif sieve.edges == "events":
            wanted &= of_event
        elif sieve.edges == "changed" and len(wanted) > _SMALL_PLAN:
            if findings.wrong.any() or (findings.edge_event >= 0).any():  # else a sample shows the plan
                wanted &= of_marked | findings.wrong
            most = min(most, _SMALL_PLAN)
        wanted &= self.in_groups[findings.starts]
        chosen = sampled(selected, most)
        for rank in (of_marked, findings.wrong, of_event, wanted):
            wanted[chosen] = False
            chosen = np.append(chosen, sampled(np.flatnonzero(wanted & rank), most - len(chosen)))
        return chosen

    def positions(self, rows: Rows) -> Values:
        return self.findings.means[rows] + self.shifts[(rows >= self.findings.offset).astype(int)]

    def places(self, side: int, morph: float = 0) -> Values:
        """(marked, 3) where the markers lie in a state, NaN for an event with no row in it."""
        places = self.findings.places[:, self.marked]
        if not morph:
            return places[side] + self.shifts[side]
        start, end = np.where(np.isnan(places), places[::-1], places) + self.shifts[:, None]
        return start + morph * (end - start)


def sampled(rows: Rows, most: int) -> Rows:
    """At random, since the order of rows often follows the order in space."""
    return rows if len(rows) <= most else np.random.default_rng(0).choice(rows, most, replace=False)
