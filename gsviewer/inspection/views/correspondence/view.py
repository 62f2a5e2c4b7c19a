"""Two states, the plan between them, and what changed."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from psygnal import Signal

from gsviewer.inspection.choices import APPEARANCE, GROUP, Notice, Options, Selection
from gsviewer.inspection.jobs import CANCELLED
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.panes import Pane
from gsviewer.inspection.session import Session
from gsviewer.inspection.tables import Table
from gsviewer.inspection.views.correspondence import offers, saving, tables
from gsviewer.inspection.views.correspondence.bodies import Bodies
from gsviewer.inspection.views.correspondence.census import Census
from gsviewer.inspection.views.correspondence.choices import (
    APART,
    DUSTBIN,
    Arrangement,
    Order,
    Pairing,
    Sieve,
)
from gsviewer.inspection.views.correspondence.depiction import Depiction
from gsviewer.inspection.views.correspondence.findings import Findings, Rows
from gsviewer.inspection.views.correspondence.lineage import Node
from gsviewer.inspection.views.correspondence.listing import listed
from gsviewer.inspection.views.correspondence.panes import DUSTBIN_SCALE, match_panes, plain_pane
from gsviewer.inspection.views.correspondence.pursuit import Pursuit
from gsviewer.inspection.views.correspondence.selecting import Selecting
from gsviewer.inspection.views.correspondence.sight import Sight
from gsviewer.inspection.views.correspondence.states import recorded
from gsviewer.inspection.views.offers import Command, Export
from gsviewer.inspection.views.view import View

_ROOM_APART = 1.15  # the camera backs off by this, for the gap between the states


class CorrespondenceView(View):
    name = "correspondence"
    title = "Correspondence"
    meaning = "See which Gaussians split, merged, appeared or vanished between two states"
    rate = 2
    colour_titles: ClassVar[Mapping[str, str]] = {DUSTBIN: DUSTBIN_SCALE.title}
    demos = (offers.STRESS_TEST,)

    relisted = Signal()  # the findings, or the events that pass the filters, have changed

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pursuit = Pursuit(session)
        self.selecting = Selecting(session)
        self.census = Census(session.jobs, lambda: self.pursuit.waiting or session.moving.value)
        self.arrangement = Observable(Arrangement())
        self.sieve = Observable(Sieve())
        self.order = Observable(Order())
        self.lineage_shown = Observable(False)
        self.groups_shown = Observable(False)  # some panel lists them
        self.findings: Findings | None = None
        self.events: Rows = np.empty(0, np.int64)  # those of the list, in its order
        self.shown = False
        self._bodies: Bodies | None = None
        self._sight = Sight()
        self._asked_frame: int | None = None
        self._listed_by: object = None
        self.pursuit.found.connect(self._adopt)
        for signal in (self.pursuit.changed, self.arrangement.changed, self.selecting.focus.changed):
            signal.connect(self._announce)
        for state in (self.sieve, self.groups_shown, session.look, session.selection):
            state.changed.connect(self._relist)
        self.order.changed.connect(self._sort)
        session.orbit.changed.connect(self._follow_camera)

    def adopt(self, options: Options) -> None:
        self._asked_frame = options.at if options.view == self.name else None
        self.sieve.set(Sieve())  # an old filter would silently hide the new scene's events
        self.arrangement.update(morph=0.0)
        self.pursuit.reset()

    def enter(self) -> None:
        session, last, selection = self.session, self.session.length - 1, self.session.selection.value
        self.shown, self._sight = True, Sight.of(session.orbit.value)
        if last and self._asked_frame == last:
            session.notice.set(
                Notice(f"Frame {last} is the last, so frames {last - 1} and {last} are matched.")
            )
        self._asked_frame = None
        if selection.row is not None:
            self.selecting.expect((selection.frame, selection.row), visit=False)
            session.selection.set(Selection())
        self.pursuit.start()
        if not self.pursuit.waiting:  # the match from the last visit still stands
            self._adopt()

    def leave(self) -> None:
        if self.shown:
            self.shown = False
            self.pursuit.stop()
            self.census.pause()
            self.selecting.hand_over()
            self.show_dustbin(False)

    def panes(self) -> tuple[Pane, ...]:
        pursuit, frame, opened = self.pursuit, self.session.frame.value, self.session.opened.value
        assert opened
        if self.findings and self._bodies:
            depiction = Depiction(
                self.findings,
                self._bodies,
                self.arrangement.value,
                self.sieve.value,
                self.events,
                self.selecting.focus.value,
                self._sight,
                self.session.look.value,
                self.session.selection.value.group,
            )
            return match_panes(depiction, frame, self.selecting.picked, "updating…" * pursuit.waiting)
        if pursuit.pair and pursuit.problem in ("", CANCELLED):
            note = "not matched" if pursuit.problem else "matching…"
            return plain_pane(pursuit.pair[0], frame), plain_pane(pursuit.pair[1], frame, note)
        first = recorded(opened.scene, min(frame, len(opened.scene) - 1), opened.scene.name)
        return plain_pane(first, frame), Pane("To", message=pursuit.problem or "Forecasting…")

    def tables(self) -> tuple[Table, ...]:
        if not (findings := self.findings):
            return ()
        by_group = (tables.dustbin_table(findings),) if findings.grouped else ()
        whole = (tables.event_table(findings), tables.mass_table(findings), *by_group)
        focus = self.selecting.focus.value
        return (*whole, tables.flow_table(findings, focus)) if focus else whole

    def summary(self) -> str:
        if not (findings := self.findings):
            return self.pursuit.problem or "Matching…"
        return tables.overview(findings, self.pursuit.matcher.value.method)

    def problem(self) -> str:
        return self.pursuit.problem

    def settled(self) -> bool:
        return not self.pursuit.waiting

    def catching_up(self) -> bool:
        return self.pursuit.waiting

    def stops(self) -> Sequence[int]:
        return self.pursuit.stops()

    def deselect(self) -> None:
        self.selecting.nothing()

    def commands(self) -> tuple[Command, ...]:
        return offers.commands(self)

    def exports(self) -> tuple[Export, ...]:
        return offers.exports(self, self.findings) if self.findings else ()

    def state(self) -> dict[str, Any]:
        return saving.saved(self)

    def restore(self, state: Mapping[str, Any]) -> None:
        saving.restore(self, state)

    def step(self, count: int) -> None:
        """To another event of the list, and round from its end to its start."""
        if len(self.events):
            place = self.place()
            self.selecting.event(
                int(self.events[(min(count, 0) if place is None else place + count) % len(self.events)])
            )

    def place(self) -> int | None:
        """Of the selected event in the list."""
        focus = self.selecting.focus.value
        places = np.flatnonzero(self.events == (focus.event if focus and focus.event is not None else -1))
        return int(places[0]) if len(places) else None

    def go_to(self, node: Node) -> None:
        """Shows a Gaussian of a recorded frame, and what becomes of it."""
        self.selecting.expect(node, visit=True)
        pairing = self.pursuit.pairing
        pairing.set(pairing.value if pairing.value.recorded else Pairing())
        stops = self.stops()
        self.session.frame.set(node[0] if node[0] in stops else node[0] - pairing.value.gap)
        if not self.pursuit.waiting:
            self.selecting.arrive()

    def choose_layout(self, layout: str) -> None:
        orbit, was_apart = self.session.orbit.value, self.arrangement.value.layout == APART
        x, y, z = orbit.camera(1, 1).viewmat[0, :3].tolist()
        self.arrangement.update(layout=layout, across=(x, y, z))
        if was_apart != (layout == APART) and not self.selecting.overview:
            self.session.orbit.set(orbit.zoomed(_ROOM_APART if was_apart else 1 / _ROOM_APART))

    def show_dustbin(self, shown: bool) -> None:
        if shown or self.session.look.value.colour_by == DUSTBIN:
            self.session.look.update(colour_by=DUSTBIN if shown else APPEARANCE)

    def count_events(self) -> None:
        """In every frame. A figure has no timeline, so only the window asks.

        Counting stands still while something is selected, so that Esc goes back and does not cancel it.
        """
        if self.selecting.focus.value:
            self.census.pause()
        elif self.shown and self.findings and isinstance(stops := self.stops(), range):
            self.census.run(stops, self.session.frame.value)

    def _adopt(self) -> None:
        pursuit, findings = self.pursuit, self.pursuit.findings
        self.findings, self._bodies = findings, Bodies(findings) if findings else None
        self.selecting.adopt(findings)
        matches, pairing = pursuit.matches, pursuit.pairing.value
        counted = pairing.recorded and not pursuit.stress.value
        subject = (matches, pursuit.matcher.value, pairing.gap) if matches and counted else None
        self.census.follow(subject)
        if subject and findings:
            self.census.record(subject, self.session.frame.value, tuple(tables.counts(findings)))
        self._listed_by = None
        self._relist()
        self.selecting.arrive()

    def _relist(self) -> None:
        look, group = self.session.look.value, self.session.selection.value.group
        by_group = look.colour_by == GROUP or group is not None or look.hidden or look.isolated is not None
        if self.shown and (by_group or self.groups_shown.value):
            self.pursuit.find_groups()
        filters = (self.sieve.value, look.hidden, look.isolated, group)
        if filters != self._listed_by:
            self._listed_by = filters
            self._sort()
            self._announce()

    def _sort(self) -> None:
        session, findings = self.session, self.findings
        chosen = (self.sieve.value, self.order.value, session.look.value, session.selection.value.group)
        self.events = listed(findings, *chosen) if findings else self.events[:0]
        self.relisted.emit()

    def _follow_camera(self) -> None:
        sight = Sight.of(self.session.orbit.value)
        if self.shown and not self._sight.resembles(sight):
            self._sight = sight
            self._announce()

    def _announce(self) -> None:
        if self.shown:
            self.changed.emit()
