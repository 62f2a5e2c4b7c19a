"""The selection in a match, and the camera's trips to it and back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gsviewer.inspection.choices import Selection
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.session import Session
from gsviewer.inspection.views.correspondence.findings import BINS, Findings, Rows
from gsviewer.inspection.views.correspondence.focus import Focus
from gsviewer.inspection.views.correspondence.lineage import Node
from gsviewer.inspection.views.correspondence.sight import revealing
from gsviewer.rendering import Orbit


class Selecting:
    def __init__(self, session: Session) -> None:
        self.focus: Observable[Focus | None] = Observable(None)
        self.fly: Callable[[Orbit], None] = session.orbit.set  # a window makes it a flight
        self.overview: Orbit | None = None  # where the camera was before the first close-up
        self._returning: Orbit | None = None  # that place, while the camera flies back to it
        self._session = session
        self._findings: Findings | None = None
        session.moving.changed.connect(self._land)
        self._awaited: Callable[[Findings], bool] | None = None  # selects in the match it waits for

    def adopt(self, findings: Findings | None) -> None:
        """Keeps the selected rows if the states are the same. Emits nothing: the view does."""
        old, focus, self._findings = self._findings, self.focus.value, findings
        self.focus.value = None
        if findings and old and focus and old.pair == findings.pair:
            self.focus.value = Focus.again(findings, focus.chosen, focus.close, focus.label)

    def event(self, event: int) -> None:
        assert self._findings
        self._visit(Focus.on_event(self._findings, event))

    def gaussian(self, row: int, *, visit: bool = False) -> None:
        """Within a close-up, it stays one."""
        assert self._findings
        close = visit or (self.focus.value is not None and self.focus.value.close)
        (self._visit if visit else self.focus.set)(Focus.on_gaussian(self._findings, row, close=close))

    def many(self, rows: Rows, label: str) -> None:
        assert self._findings
        self._return()
        self.focus.set(Focus.on_many(self._findings, rows, label))

    def dustbin_range(self, first: int, last: int) -> None:
        """The rows in these bars of the histogram."""
        if findings := self._findings:
            rows = np.flatnonzero((findings.bins >= first) & (findings.bins <= last))
            self.many(rows, f"Dustbin mass {first / BINS:.2f} to {(last + 1) / BINS:.2f}")

    def nothing(self) -> None:
        self._awaited = None
        self._return()
        self.focus.set(None)

    def picked(self, findings: Findings, event: int | None, row: int | None) -> None:
        """A click in a viewport. One on the picture of an earlier match is let go."""
        if not self._findings or findings.match is not self._findings.match:
            return
        if event is not None:
            self.event(event)
        elif row is not None:
            self.gaussian(row)
        else:
            self.nothing()

    def expect(self, node: Node, *, visit: bool) -> None:
        """Selects a row of a recorded frame, once that frame is matched."""

        def select(findings: Findings) -> bool:
            (frame, row), frames = node, [state.frame for state in findings.pair]
            if frame in frames and row < len(findings.state(side := frames.index(frame))):
                self.gaussian(findings.span(side).start + row, visit=visit)
            return True

        self._awaited = select

    def recall(self, frame: int, rows: list[int], close: bool, label: str) -> None:
        """Selects saved rows, once the playhead has come to their frame. The camera stays."""

        def select(findings: Findings) -> bool:
            there = self._session.frame.value == frame
            if there and rows and all(0 <= row < len(findings.means) for row in rows):
                self.focus.set(Focus.again(findings, np.unique(rows), close, label))
            return there

        self._awaited = select

    def arrive(self) -> None:
        """The match is that of the playhead."""
        if self._awaited and self._findings and self._awaited(self._findings):
            self._awaited = None

    def nodes(self) -> frozenset[Node]:
        """The chosen rows in recorded frames, if they are one Gaussian or one event."""
        findings, focus = self._findings, self.focus.value
        if not findings or not focus or focus.label:
            return frozenset()
        located = map(findings.locate, focus.chosen[findings.active[focus.chosen]].tolist())
        return frozenset((at, row) for side, row in located if (at := findings.pair[side].frame) is not None)

    def hand_over(self) -> None:
        """To the session, for the next view, which also gets the camera of the overview back."""
        if self.overview:
            self._session.orbit.set(self.overview)
        if (nodes := self.nodes()) and self._findings:
            frame, row = min(nodes)
            state = self._findings.state(self._findings.pair[0].frame != frame)
            label = -1 if state.ids is None else int(state.ids[row])
            self._session.selection.set(Selection(id=label if label >= 0 else None, row=row, frame=frame))
        self.overview = self._awaited = None
        if self.focus.value and self.focus.value.close:  # from the overview it would be mere ghosts
            self.focus.set(None)

    def _visit(self, focus: Focus) -> None:
        assert self._findings
        orbit = self._session.orbit.value
        self.overview = self.overview or self._returning or orbit
        self.focus.set(focus)
        axes = self._findings.axes(focus.rows)
        framed = orbit.framed(*focus.extent(self._findings), bulk=False)
        self.fly(revealing(framed, focus.gaps(self._findings), axes @ axes.mT))

    def _land(self) -> None:
        if not self._session.moving.value:
            self._returning = None

    def _return(self) -> None:
        if self.overview:
            overview, self.overview = replace(self.overview, up=self._session.orbit.value.up), None
            self.fly(overview)
            self._returning = overview if self._session.moving.value else None
