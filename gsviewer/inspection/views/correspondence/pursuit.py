"""Keeps the match up with the chosen states and matcher. The old one stays until the new one comes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from psygnal import Signal

from gsjepa.errors import InputError
from gsviewer.inspection.jobs import CANCELLED
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.session import Session
from gsviewer.inspection.views.correspondence.choices import Matcher, Pairing, Stress
from gsviewer.inspection.views.correspondence.findings import Findings
from gsviewer.inspection.views.correspondence.matches import Matches
from gsviewer.inspection.views.correspondence.states import Pair, paired, stressed

if TYPE_CHECKING:
    from gsjepa import Comparison


class Pursuit:
    changed = Signal()  # work has started or failed
    found = Signal()  # `findings` is new

    def __init__(self, session: Session) -> None:
        self.pairing = Observable(Pairing())
        self.matcher = Observable(Matcher())
        self.stress: Observable[Stress | None] = Observable(None)  # in place of the pairing
        self.matches: Matches | None = None
        self.pair: Pair | None = None  # what is wanted
        self.findings: Findings | None = None
        self.problem = ""
        self.waiting = False
        self._session = session
        self._lane, self._grouping = session.jobs.lane("match"), session.jobs.lane("match-groups")
        self._asked: tuple[Pair, Matcher] | None = None
        self._ungrouped = False  # the states lack groups, and none have been found yet
        self._running = False
        for state in (self.pairing, self.matcher, self.stress, session.frame, session.forecasting.outcome):
            state.changed.connect(self._refresh)

    def reset(self) -> None:
        """For a new scene. The matcher stays."""
        self.matches = self.pair = self.findings = self._asked = None
        self.pairing.set(Pairing())
        self.stress.set(None)
        self.found.emit()

    def start(self) -> None:
        assert self._session.opened.value
        self.matches = self.matches or Matches(self._session.opened.value)
        self._running = True
        if self.problem or self.waiting:
            self.retry()
        else:
            self._refresh()

    def stop(self) -> None:
        if self._running:
            self._running = False
            self._lane.cancel()
            self._grouping.cancel()
            self._session.forecasting.want(False)

    def retry(self) -> None:
        self._asked = None
        if self._running and self.pairing.value.forecast and self._forecast_problem():
            self._session.forecasting.retry()
        self._refresh()

    def stops(self) -> Sequence[int]:
        """The frames at which both states exist."""
        pairing, length = self.pairing.value, self._session.length
        if pairing.forecast and (comparison := self._comparison()):
            return [step.frame for step in comparison.steps]
        gap = pairing.gap if pairing.recorded and length > 1 else 0
        return range(max(-gap, 0), length - max(gap, 0))

    def choose_frame(self, frame: int, *, target: bool) -> None:
        """The target follows the source, as far as the scene goes."""
        pairing, playhead = self.pairing.value, self._session.frame
        if target and pairing.recorded:
            self.pairing.update(gap=frame - playhead.value)
            return
        gap = min(max(frame + pairing.gap, 0), self._session.length - 1) - frame
        # Both change before anybody hears of either.
        self.pairing.value = replace(pairing, gap=gap or (-1 if frame == self._session.length - 1 else 1))
        playhead.set(frame)
        self.pairing.changed.emit()

    def find_groups(self) -> None:
        """Tracking costs more than the match, so groups are looked for only when something shows them."""
        if self._ungrouped and self.findings and self.matches and not (self.waiting or self._grouping.busy):
            work = partial(self.matches.grouped, self.findings, self._session.forecasting.request.value.at)
            self._grouping.submit(work, self._show_groups, self._miss_groups, "Finding motion groups")

    def _comparison(self) -> "Comparison | None":
        outcome = self._session.forecasting.outcome.value
        return outcome.comparison if outcome else None

    def _forecast_problem(self) -> str:
        outcome = self._session.forecasting.outcome.value
        return outcome.problem if outcome else ""

    def _refresh(self) -> None:
        session, pairing, stress = self._session, self.pairing.value, self.stress.value
        if not (self._running and self.matches):
            return
        session.forecasting.want(pairing.forecast)
        if pairing.forecast and not self._comparison():
            self._fail(self._forecast_problem(), None)
            return
        stops, frame = self.stops(), session.frame.value
        if frame not in stops:
            # A forecast is shown at the end of its route, as in the Paths view.
            session.frame.set(stops[-1] if pairing.forecast else min(max(frame, stops[0]), stops[-1]))
            return
        try:
            pair = (
                stressed(stress)
                if stress
                else paired(pairing, self.matches.opened.scene, frame, self._comparison())
            )
        except InputError as error:
            self._fail(str(error), None)
            return
        if (pair, self.matcher.value) != self._asked:
            self._asked = (pair, self.matcher.value)
            self.pair, self.problem, self.waiting = pair, "", True
            self._grouping.cancel()
            work = partial(self.matches.findings, *self._asked)
            self._lane.submit(work, self._arrive, partial(self._fail, pair=pair), "Matching")
            self.changed.emit()

    def _arrive(self, findings: Findings) -> None:
        self._ungrouped = any(findings.state(side).groups is None for side in (0, 1))
        self._show(findings)

    def _show_groups(self, findings: Findings) -> None:
        self._ungrouped = False
        self._show(findings)

    def _miss_groups(self, problem: str) -> None:
        if problem != CANCELLED:
            self._session.complain(f"No motion groups were found. {problem}")

    def _show(self, findings: Findings) -> None:
        self.findings, self.waiting = findings, False
        self.found.emit()

    def _fail(self, problem: str, pair: Pair | None) -> None:
        """With no problem, it waits for the forecast."""
        self._lane.cancel()
        self._grouping.cancel()
        self._asked = self._asked if pair else None
        self.pair, self.findings, self.problem, self.waiting = pair, None, problem, not problem
        self.found.emit()
