"""Direct | Composed | Truth at the playhead."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gsviewer.inspection.jobs import CANCELLED
from gsviewer.inspection.panes import Pane
from gsviewer.inspection.session import Session
from gsviewer.inspection.tables import Table
from gsviewer.inspection.views.paths.panes import forecast_panes, observed_panes, waiting_panes
from gsviewer.inspection.views.paths.tables import error_table, group_table
from gsviewer.inspection.views.view import View

if TYPE_CHECKING:
    from gsjepa.forecast import Comparison, Endpoint


class PathsView(View):
    name = "paths"
    title = "Paths"
    meaning = "Compare the direct and the composed forecast with the truth"
    rate = 2

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown = False
        session.forecasting.outcome.changed.connect(self._show_outcome)

    @property
    def comparison(self) -> "Comparison | None":
        outcome = self.session.forecasting.outcome.value
        return outcome.comparison if outcome else None

    @property
    def endpoint(self) -> "Endpoint | None":
        """The cut at the playhead, or the route's end while the playhead is at no cut."""
        if not self.comparison:
            return None
        steps = self.comparison.steps
        return next((step for step in steps if step.frame == self.session.frame.value), steps[-1])

    def enter(self) -> None:
        self._shown = True
        if self.problem() == CANCELLED:
            self.session.forecasting.outcome.set(None)
        self.session.forecasting.want(True)
        self._show_outcome()

    def leave(self) -> None:
        self._shown = False
        self.session.forecasting.want(False)

    def panes(self) -> tuple[Pane, ...]:
        opened, frame = self.session.opened.value, self.session.frame.value
        assert opened
        comparison, endpoint = self.comparison, self.endpoint
        if not comparison or not endpoint:
            problem = self.problem()
            advice = f"{problem} Press Retry, below, to forecast." if problem == CANCELLED else problem
            return waiting_panes(
                opened, frame, self.session.forecasting.request.value.at, advice or "Forecasting…"
            )
        if frame <= comparison.at:
            return observed_panes(opened, frame, comparison.at)
        if frame > comparison.frame:
            advice = "Lengthen the route, or drag the context marker on the timeline."
            return waiting_panes(
                opened, frame, comparison.at, f"The route ends at frame {comparison.frame}. {advice}"
            )
        return forecast_panes(opened, comparison, endpoint)

    def tables(self) -> tuple[Table, ...]:
        return (group_table(self.endpoint), error_table(self.endpoint)) if self.endpoint else ()

    def summary(self) -> str:
        outcome = self.session.forecasting.outcome.value
        if not outcome or not self.endpoint:
            return "There is no forecast; the viewports say why." if outcome else "Forecasting…"
        request = outcome.request
        return f"Model {request.model.name}, frame {request.at} to {self.endpoint.frame}."

    def problem(self) -> str:
        outcome = self.session.forecasting.outcome.value
        return outcome.problem if outcome else ""

    def settled(self) -> bool:
        return self.session.forecasting.outcome.value is not None

    def stops(self) -> Sequence[int]:
        """Every frame, but those that the route jumps over."""
        if not self.comparison:
            return super().stops()
        return [
            *range(self.comparison.at),
            *self.loop(),
            *range(self.comparison.frame + 1, self.session.length),
        ]

    def loop(self) -> Sequence[int]:
        if not self.comparison:
            return super().stops()
        return [self.comparison.at, *(step.frame for step in self.comparison.steps)]

    def _show_outcome(self) -> None:
        if self._shown:
            if self.comparison:
                self.session.frame.set(self.comparison.frame)
            self.changed.emit()
