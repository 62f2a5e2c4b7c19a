"""A session with its views, stage and controls: everything that the window is, but the widgets."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from psygnal import Signal

from gsjepa.progress import Progress
from gsviewer import rendering
from gsviewer.inspection.checking import checked_options
from gsviewer.inspection.choices import APPEARANCE, COLOUR_MODES, Notice, Options, Selection
from gsviewer.inspection.jobs import CANCELLED
from gsviewer.inspection.loading import load_libraries
from gsviewer.inspection.navigation import Navigation
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.opening import Opened, open_scene
from gsviewer.inspection.playback import Playback
from gsviewer.inspection.session import Session
from gsviewer.inspection.stage import Stage
from gsviewer.inspection.views import FORECAST_VIEW, PLAIN_VIEW, VIEWS
from gsviewer.inspection.views.view import View


class Inspector:
    view_changed = Signal()  # another view is shown, or this one's panes, stops or tables have changed
    refused = Signal(str)  # the options that it started with cannot be met

    def __init__(self, options: Options) -> None:
        self._options = checked_options(options)
        self.session = session = Session(options)
        self.views = {view.name: view(session) for view in VIEWS}
        self.view: Observable[View] = Observable(self.views[options.view or FORECAST_VIEW])
        self.playback = Playback(self.view, session.frame)
        self.stage = Stage(session, lambda: self.view.value.panes())
        self.navigation = Navigation(session, self.stage)
        self._lane = session.jobs.lane("open")
        self._on_problem: Callable[[str], None] | None = None  # until the view of a new scene has settled
        for view in self.views.values():
            view.changed.connect(partial(self._follow, view))
        session.jobs.changed.connect(self._watch_first_result)

    def start(self) -> None:
        """Opens what the options name. Any fault in them emits `refused`."""
        self._open(self._options, self.refused.emit)
        if self._options.colour_by not in COLOUR_MODES:
            self.session.jobs.changed.connect(self._check_column)

    def open(self, source: Any) -> None:
        """Opens another scene, or the demo for None. If that fails, the open scene stays."""
        view = self.view.value.name
        self._open(Options(source, view=None if view == PLAIN_VIEW else view), None)

    def choose_view(self, name: str) -> None:
        self._on_problem = None
        if self.view.value.name != name:
            self.view.value.leave()
            self.view.set(self.views[name])
            self._enter()

    def close(self) -> None:
        """Ends every thread and child process."""
        self.session.jobs.close()
        if "gsviewer.rendering.drawing" in sys.modules:
            rendering.shutdown()

    def _open(self, options: Options, refuse: Callable[[str], None] | None) -> None:
        session = self.session
        model = session.forecasting.request.value.model

        def work(progress: Progress) -> Opened:
            load_libraries()
            opened = open_scene(options.scene, options.at, options.up, progress)
            if options.model is not None or options.device != "auto":
                model.load()
            return opened

        def failed(problem: str) -> None:
            session.opening.set("")
            (refuse if refuse and problem != CANCELLED else session.complain)(problem)

        name = Path(options.scene).absolute().name if isinstance(options.scene, str | Path) else "the scene"
        task = f"Opening {'the demo' if options.scene is None else name}"
        session.opening.set(f"{task}…")
        self._lane.submit(work, partial(self._show, options, refuse), failed, task)

    def _show(self, options: Options, refuse: Callable[[str], None] | None, opened: Opened) -> None:
        session = self.session
        self._on_problem = None
        self.playback.playing.set(False)
        self.view.value.leave()
        self.stage.clear()
        session.opened.value = None  # so that nothing is prepared from half of the new state
        session.selection.set(Selection())
        session.show_all()
        if session.look.value.colour_by not in (*COLOUR_MODES, options.colour_by):
            session.look.update(colour_by=APPEARANCE)
        session.notice.set(Notice(" ".join(opened.notes)) if opened.notes else None)
        session.orbit.set(opened.home)
        session.forecasting.reset(opened, tuple(options.partition or ()))
        session.frame.set(0 if options.at is None and options.view == PLAIN_VIEW else opened.context)
        # Whoever asked for a particular forecast is told that there is none, not shown something else.
        particular = len(opened.scene) > 1 and (options.at is not None or options.model is not None)
        insists = refuse and (options.view or options.partition or particular)
        single = len(opened.scene) == 1 and not insists
        self.view.set(self.views[PLAIN_VIEW if single else options.view or FORECAST_VIEW])
        session.opened.set(opened)
        session.opening.set("")
        self._enter()
        self._on_problem = refuse if insists else self._fall_back
        self._watch_first_result()

    def _watch_first_result(self) -> None:
        if not self._on_problem:
            return
        act, view = self._on_problem, self.view.value
        if problem := view.problem():
            self._on_problem = None
            if problem != CANCELLED:
                act(problem)
        elif view.settled():
            self._on_problem = None

    def _check_column(self) -> None:
        """What there is to colour by is known only once the view has its results."""
        if self.stage.scenery and not self.session.jobs.busy:
            self.session.jobs.changed.disconnect(self._check_column)
            modes = (*COLOUR_MODES, *self.stage.columns.value)
            if (wanted := self._options.colour_by) not in modes:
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
