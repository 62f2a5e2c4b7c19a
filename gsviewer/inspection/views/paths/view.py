"""Direct | Composed | Truth at the playhead."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from gsviewer.inspection.choices import APPEARANCE, Notice, Options, Selection
from gsviewer.inspection.jobs import CANCELLED
from gsviewer.inspection.models import Model, Saved
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.panes import Pane
from gsviewer.inspection.session import Session
from gsviewer.inspection.tables import Table
from gsviewer.inspection.views.offers import Command, Demo
from gsviewer.inspection.views.paths.contents import Contents
from gsviewer.inspection.views.paths.demos import DEMOS
from gsviewer.inspection.views.paths.display import LAYOUTS, SIDE, Contender, Display, contenders
from gsviewer.inspection.views.paths.lessons import Lessons
from gsviewer.inspection.views.paths.measures import DISAGREEMENT, MEASURES
from gsviewer.inspection.views.paths.panes import forecast_panes, waiting_panes
from gsviewer.inspection.views.paths.sweeps import SEQUENCE, Sweeps
from gsviewer.inspection.views.paths.tables import contest_table, error_table, group_table
from gsviewer.inspection.views.paths.training import Training
from gsviewer.inspection.views.view import View

if TYPE_CHECKING:
    from gsjepa.forecast import Comparison


class PathsView(View):
    name = "paths"
    title = "Paths"
    meaning = "Compare the direct and the composed forecast with the truth"
    summary_meaning = (
        "At the cut on show. A model's worse route is judged, by its mean distance from the truth, "
        "and figures within 5% count as equal."
    )
    rate = 2
    demos = DEMOS
    colour_titles: ClassVar[Mapping[str, str]] = {name: measure.title for name, measure in MEASURES.items()}

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.display = Observable(Display())
        self.sweeps = Sweeps(session)
        self.training = Training(session)
        self._lessons = Lessons(session, self.changed.emit)
        self._held: dict[str, float] = {}
        self._shown = False
        self._demos_model: Model | None = None  # it goes when its demo does
        self._route: object = None  # the one that the playhead was last put at the end of
        session.forecasting.outcome.changed.connect(self._show_outcome)
        self.display.changed.connect(self._show_display)

    @property
    def comparison(self) -> "Comparison | None":
        outcome = self.session.forecasting.outcome.value
        return outcome.comparison if outcome else None

    @property
    def contenders(self) -> tuple[Contender, ...]:
        """At the playhead's cut, or at the route's end while the playhead is at no cut."""
        session = self.session
        return contenders(session.forecasting.outcome.value, session.frame.value, session.length)

    def adopt(self, options: Options) -> None:
        forecasting = self.session.forecasting
        if options.model is None and forecasting.request.value.model is self._demos_model:
            forecasting.choose_model(next(iter(forecasting.models.values())).source)
        self._demos_model = forecasting.request.value.model if isinstance(options.scene, Demo) else None
        self.training.stop()
        self._lessons.forget()
        self.sweeps.forget()
        self._held = {}
        self.display.set(Display(options.layout or SIDE, options.magnify, plots=self.display.value.plots))
        forecasting.choose_rival(options.against)
        if options.direct is not None or options.composed is not None:
            saved = Saved(options.direct, options.composed)
            forecasting.request.update(saved=saved, partition=tuple(options.partition or ()))

    def enter(self) -> None:
        self._shown, self._route = True, None
        if self.problem() == CANCELLED:
            self.session.forecasting.outcome.set(None)
        self.session.forecasting.want(True, end_first=True)
        self._show_outcome()

    def leave(self) -> None:
        if self._shown and self.session.look.value.colour_by in MEASURES:
            self.session.look.update(colour_by=APPEARANCE)
        self._shown = False
        self.session.forecasting.want(False)

    def close(self) -> None:
        self.training.close()

    def panes(self) -> tuple[Pane, ...]:
        session, comparison = self.session, self.comparison
        opened, frame = session.opened.value, session.frame.value
        assert opened
        if not comparison:
            problem = self.problem()
            advice = f"{problem} Press Retry, below, to forecast." if problem == CANCELLED else problem
            return waiting_panes(
                opened, frame, session.forecasting.request.value.at, advice or "Forecasting…"
            )
        if frame > comparison.frame:
            advice = f"The route ends at frame {comparison.frame}. Drag its ends on the timeline."
            return waiting_panes(opened, frame, comparison.at, advice)
        shown, group = self.contenders, session.selection.value.group
        contents = Contents(opened, shown, session.look.value, self.display.value, group, self._held)
        return forecast_panes(contents, frame if frame <= comparison.at else shown[0].step.frame)

    def tables(self) -> tuple[Table, ...]:
        if not (shown := self.contenders):
            return ()
        if _is_contest(shown):
            return contest_table(shown), *map(group_table, shown)
        return *map(group_table, shown), error_table(shown)

    def summary(self) -> str:
        if not (shown := self.contenders):
            return "There is no forecast; the viewports say why." if self.settled() else "Forecasting…"
        from gsjepa.forecast.verdict import contest, verdict

        first, last = shown[0], shown[-1]
        if _is_contest(shown):
            words = contest((first.name, last.name), (first.step, last.step))
        else:
            words = verdict(first.step, first.routes, "The model" if first is last else "The saved forecast")
        outcome = self.session.forecasting.outcome.value
        assert outcome
        return self._lessons.caution(outcome.request) + words  # first, since a figure's heading is cut short

    def problem(self) -> str:
        outcome = self.session.forecasting.outcome.value
        return outcome.problem if outcome else ""

    def settled(self) -> bool:
        return self.session.forecasting.outcome.value is not None

    def catching_up(self) -> bool:
        outcome = self.session.forecasting.outcome.value
        return outcome is not None and not outcome.whole

    def stops(self) -> Sequence[int]:
        """Every frame, but those that the route jumps over."""
        if not (comparison := self.comparison):
            return super().stops()
        return [*range(comparison.at), *self.loop(), *range(comparison.frame + 1, self.session.length)]

    def loop(self) -> Sequence[int]:
        if not self.comparison:
            return super().stops()
        return [self.comparison.at, *(step.frame for step in self.comparison.steps)]

    def commands(self) -> tuple[Command, ...]:
        display = self.display
        return (
            Command("Show Disagreement", "D", self.switch_disagreement),
            Command("Next Layout", "V", self._next_layout),
            Command("Hold Scales", "X", lambda: display.update(held=not display.value.held)),
            Command("Show Plots", "P", self.switch_plots),
            Command("Fine-tune on This Scene", "", self.training.start),
        )

    def switch_disagreement(self) -> None:
        look = self.session.look
        look.update(colour_by=APPEARANCE if look.value.colour_by == DISAGREEMENT else DISAGREEMENT)

    def switch_plots(self) -> None:
        self.display.update(plots=not self.display.value.plots)

    def go_to(self, at: int | None = None) -> None:
        """Forecasts from a swept frame, by default the worst, and selects its worst group."""
        samples = [sample for sample in self.sweeps.samples(SEQUENCE) if at in (None, sample.at)]
        if sample := max(samples, key=lambda sample: sample.worst[1], default=None):
            self.session.forecasting.request.update(at=sample.at)
            self.session.selection.set(Selection(group=sample.worst[0]))

    def state(self) -> dict[str, Any]:
        request = self.session.forecasting.request.value
        # Frames in memory go as a model in memory does: a movie gets them, and a file only their name.
        saved = {
            route: Path(source) if isinstance(source, str | Path) else Model(source, "cpu")
            for route, source in (vars(request.saved) if request.saved else {}).items()
            if source is not None
        }
        return asdict(self.display.value) | {"scales": dict(self._held), "against": request.rival} | saved

    def restore(self, state: Mapping[str, Any]) -> None:
        self.display.update(**{name: state[name] for name in vars(Display()) if name in state})
        self._held = {str(name): float(top) for name, top in dict(state.get("scales", {})).items()}
        if state.get("disagreement"):
            self.session.look.update(colour_by=DISAGREEMENT)
        if state.get("against") is not None and not self.session.forecasting.request.value.rival:
            self.session.forecasting.choose_rival(state["against"])
        if paths := {route: state[route] for route in ("direct", "composed") if state.get(route)}:
            self.session.forecasting.request.update(saved=Saved(**paths))
        self.changed.emit()

    def _next_layout(self) -> None:
        names = list(LAYOUTS)
        self.display.update(layout=names[(names.index(self.display.value.layout) + 1) % len(names)])

    def _show_display(self) -> None:
        if not self.display.value.held:
            self._held = {}
        self.changed.emit()

    def _show_outcome(self) -> None:
        if not self._shown:
            return
        if outcome := self.session.forecasting.outcome.value:
            self._lessons.look_up(outcome.request)
        # A new checkpoint or model leaves the playhead where the user put it.
        if (comparison := self.comparison) and (
            route := (comparison.at, comparison.partition)
        ) != self._route:
            from gsjepa.forecast.saved import remarks_on

            self._route = route
            self.session.frame.set(comparison.frame)
            if remarks := remarks_on(comparison):
                self.session.notice.set(Notice(" ".join(remarks)))
        self.changed.emit()


def _is_contest(shown: Sequence[Contender]) -> bool:
    """Two models, each with both routes."""
    return len(shown) > 1 and len(shown[0].routes) > 1
