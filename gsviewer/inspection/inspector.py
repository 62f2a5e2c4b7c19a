"""A session with its views, stage and controls: everything that the window is, but the widgets."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from psygnal import Signal

from gsviewer import rendering
from gsviewer.inspection.arrangement import Arrangement
from gsviewer.inspection.arrival import Arrival, arrive, task_of
from gsviewer.inspection.checking import checked_options
from gsviewer.inspection.choices import APPEARANCE, COLOUR_MODES, Notice, Options, Selection
from gsviewer.inspection.jobs import CANCELLED
from gsviewer.inspection.loading import compiling_cancelled, loaded
from gsviewer.inspection.navigation import Navigation
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.playback import Playback
from gsviewer.inspection.read_ahead import ReadAhead
from gsviewer.inspection.saved_view import SceneMoved
from gsviewer.inspection.session import Session
from gsviewer.inspection.stage import Stage
from gsviewer.inspection.views import FORECAST_VIEW, PLAIN_VIEW, VIEWS
from gsviewer.inspection.views.view import View

Refuse = Callable[[str], None]


class Inspector:
    view_changed = Signal()  # another view is shown, or this one's panes, stops or tables have changed
    refused = Signal(str)  # the options that it started with cannot be met
    file_opened = Signal(Path)  # a scene or a saved view

    def __init__(self, options: Options) -> None:
        self._options = options = checked_options(options)
        self.session = session = Session(options)
        self.views = {view.name: view(session) for view in VIEWS}
        self.view: Observable[View] = Observable(self.views[options.view or FORECAST_VIEW])
        self.playback = Playback(self.view, session.frame)
        self.stage = Stage(session, lambda: self.view.value.panes())
        self.navigation = Navigation(session, self.stage)
        self.locate: Callable[[SceneMoved], None] | None = None  # asks where a saved view's scene is now
        self._read_ahead = ReadAhead(session, self.playback)
        self._lane = session.jobs.lane("open")
        self._on_problem: Refuse | None = None  # until the view of a new scene has settled
        self._unfinished: Arrangement | None = None  # until then, the view may move the playhead
        for view in self.views.values():
            view.changed.connect(partial(self._follow, view))
        session.jobs.changed.connect(self._watch_first_result)

    def start(self, arrangement: Arrangement | None = None) -> None:
        """Opens what the options name, or else `arrangement`. Any fault in them emits `refused`."""
        self._open(arrangement or Arrangement(self._options), self.refused.emit)
        if self._options.colour_by not in (*COLOUR_MODES, None):
            self.session.jobs.when_idle(self._check_column)

    def open(self, source: Any) -> None:
        """Opens another scene, a saved view or a `Demo`. If that fails, the open scene stays."""
        self._open(Arrangement(Options(source)), None)

    def choose_view(self, name: str) -> None:
        self._on_problem = self._unfinished = None
        if self.view.value.name != name:
            self.view.value.leave()
            self.view.set(self.views[name])
            self._enter()

    def close(self) -> None:
        """Ends every thread and child process."""
        self.session.jobs.stop()
        with compiling_cancelled() if loaded.is_set() else nullcontext():
            shut_renderers_down()  # a picture may be waiting for a child process
            self.stop()
        shut_renderers_down()

    def stop(self) -> None:
        """Ends its own work, and leaves the renderers to other inspectors."""
        for view in self.views.values():
            view.close()
        self.session.jobs.close()

    def _open(self, asked: Arrangement, refuse: Refuse | None) -> None:
        session = self.session

        def failed(problem: str) -> None:
            session.opening.set("")
            (refuse if refuse and problem != CANCELLED else session.complain)(problem)

        def done(arrival: Arrival | SceneMoved) -> None:
            if isinstance(arrival, SceneMoved) and self.locate:
                session.opening.set("")
                self.locate(arrival)
            elif isinstance(arrival, SceneMoved):
                failed(str(arrival))
            elif refuse and arrival.arrangement.code and not self.locate:
                failed(arrival.notes[0])
            elif self.locate and arrival.arrangement.look and not _asks_for_a_forecast(asked.options):
                self._show(arrival, None)  # what a saved view cannot have is said in the window
            else:
                self._show(arrival, refuse)

        task = task_of(asked.options.scene)
        session.opening.set(f"{task}…")
        model = session.forecasting.request.value.model
        self._lane.submit(partial(arrive, asked, model, lenient=bool(self.locate)), done, failed, task)

    def _show(self, arrival: Arrival, refuse: Refuse | None) -> None:
        session, opened, arrangement = self.session, arrival.opened, arrival.arrangement
        options, before = arrangement.options, self.view.value
        self._on_problem = self._unfinished = None
        self.playback.playing.set(False)
        before.leave()
        self.stage.clear()
        session.opened.value = None  # so that nothing is prepared from half of the new state
        session.selection.set(Selection())
        session.show_all()
        if session.look.value.colour_by not in (*COLOUR_MODES, options.colour_by):
            session.look.update(colour_by=APPEARANCE)
        session.notice.set(Notice(" ".join(arrival.notes)) if arrival.notes else None)
        session.dataset_camera.set(None)
        session.orbit.set(opened.home)
        session.forecasting.reset(opened, tuple(options.partition or ()))
        if arrival.model:
            session.forecasting.choose_model(arrival.model)
        for view in self.views.values():
            view.adopt(options)
        first = 0 if options.at is None and options.view == PLAIN_VIEW else opened.context
        session.frame.set(
            first if arrangement.frame is None else min(arrangement.frame, len(opened.scene) - 1)
        )
        # Whoever asked for a particular forecast is told that there is none, not shown something else.
        particular = len(opened.scene) > 1 and (options.at is not None or options.model is not None)
        insists = refuse and (options.view or options.partition or particular)
        kept = FORECAST_VIEW if before.name == PLAIN_VIEW else before.name
        single = len(opened.scene) == 1 and not (insists or options.view)
        self.view.set(self.views[PLAIN_VIEW if single else options.view or kept])
        session.opened.set(opened)
        session.opening.set("")
        self._enter()
        if problem := arrangement.apply(session, self.view.value):
            (refuse or session.complain)(problem)
        self._unfinished = arrangement if arrangement.look else None
        self._on_problem = refuse if insists else self._fall_back
        self._watch_first_result()
        if arrival.file:
            self.file_opened.emit(arrival.file)

    def _watch_first_result(self) -> None:
        act, view = self._on_problem, self.view.value
        if act and (problem := view.problem()):
            self._on_problem = None
            if problem != CANCELLED:
                act(problem)
        elif view.settled():
            self._on_problem = None
            if (arrangement := self._unfinished) and not self.session.jobs.working:
                self._unfinished = None
                arrangement.point(self.session)
                self.playback.seek(self.session.frame.value)

    def _check_column(self) -> None:
        """What there is to colour by is known only once the view has its results."""
        modes = (*COLOUR_MODES, *self.stage.columns.value)
        if self.stage.scenery and (wanted := self._options.colour_by) not in modes:
            self.refused.emit(f"There is no column named {wanted!r}; choose from {', '.join(modes)}.")

    def _fall_back(self, problem: str) -> None:
        self.choose_view(PLAIN_VIEW)
        notes = self.session.notice.value
        self.session.notice.set(
            Notice(f"Showing the scene alone. {problem} {notes.text if notes else ''}".strip())
        )

    def _enter(self) -> None:
        if self.session.opened.value:
            self.view.value.enter()
        self._follow(self.view.value)

    def _follow(self, view: View) -> None:
        if view is self.view.value:
            self.playback.seek(self.session.frame.value)
            self.stage.refresh()
            self.view_changed.emit()


def _asks_for_a_forecast(options: Options) -> bool:
    return any(it is not None for it in (options.model, options.at, options.partition, options.view))


def shut_renderers_down() -> None:
    if loaded.is_set():
        rendering.shutdown()
