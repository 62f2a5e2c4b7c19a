"""Keeps the pictures up with the state: prepares the panes on one thread, and draws them on another."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gsjepa.progress import Progress
from gsviewer import rendering
from gsviewer.inspection.choices import Notice, Selection
from gsviewer.inspection.exposure import FULL, Detail, Exposure, expose
from gsviewer.inspection.facts import Fact, gaussian_facts
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.palette import ramp
from gsviewer.inspection.panes import Click, Pane
from gsviewer.inspection.scenery import Drawing, Scenery, identified, prepare
from gsviewer.inspection.session import Session
from gsviewer.rendering import Picture

_FLUID = 0.04  # seconds that a frame may take while the camera moves
_DETAILS = (FULL, Detail(300_000), Detail(150_000, 0.7), Detail(75_000, 0.5), Detail(20_000, 0.5))
_PICK_RADIUS = 4  # logical pixels


class Stage:
    def __init__(self, session: Session, panes: Callable[[], tuple[Pane, ...]]) -> None:
        self.scenery: Scenery | None = None
        self.exposure: Observable[Exposure | None] = Observable(None)
        self.columns: Observable[tuple[str, ...]] = Observable(())
        self.facts: Observable[tuple[Fact, ...]] = Observable(())  # about the selection
        self._session = session
        self._panes = panes
        # Neither lane interrupts: under a steady stream of requests, nothing would ever be finished.
        self._preparing = session.jobs.lane("prepare", interrupts=False)
        self._rendering = session.jobs.lane("render", interrupts=False, cancellable=False)
        self._warming = session.jobs.lane("warm-up", cancellable=False)
        self._size: tuple[int, int] | None = None
        self._density = 1.0
        self._level = 0  # of the detail that keeps movement fluid
        self._asked = FULL
        self._tried: set[tuple[str, str]] = set()  # the first use of a style and renderer may be slow
        for signal in (session.frame.changed, session.look.changed, session.selection.changed):
            signal.connect(self.refresh)
        for signal in (session.orbit.changed, session.dataset_camera.changed):
            signal.connect(self._render)
        session.moving.changed.connect(self._sharpen)

    @property
    def ready(self) -> bool:
        """Whether another frame would be drawn, and push none aside."""
        return not self._preparing.busy and self._rendering.backlog < 2

    @property
    def pane_size(self) -> tuple[int, int]:
        width, height = self._size or (1, 1)
        return max(-(-width // (len(self.scenery.drawings) if self.scenery else 1)), 1), max(height, 1)

    def resize(self, width: int, height: int, density: float) -> None:
        """The device pixels that all panes share. Until this is called, nothing is drawn."""
        self._size, self._density = (width, height), density
        self._render()

    def warm_up(self) -> None:
        """Compiles or loads the kernels that no picture has needed yet, so that no click waits for one."""
        self._warming.submit(_warm_up, lambda _: None, self._session.complain, "Preparing the renderers")

    def clear(self) -> None:
        """Drops all work for a scene that is no longer open."""
        self._preparing.cancel()
        self._rendering.cancel()
        self.scenery, self._level = None, 0
        self.exposure.set(None)

    def refresh(self) -> None:
        session = self._session
        if not session.opened.value:
            return
        if self._preparing.activity:  # long work, which is no longer wanted
            self._preparing.cancel()
        panes, look = self._panes(), session.look.value
        work = partial(prepare, panes, look, session.selection.value)
        self._preparing.submit(work, self._prepared, partial(self._failed, panes))

    def pick(self, pane: int, x: float, y: float) -> None:
        """Selects what is drawn at a place in a pane, with x and y from 0 to 1."""
        row, exposure = self._probe(Picture.pick, pane, x, y), self.exposure.value
        if exposure and (own := exposure.scenery.drawings[pane].content) and own.clicked:
            camera, density = exposure.camera, self._density * exposure.detail.resolution
            own.clicked(Click(row, (x * camera.width, y * camera.height), camera, density))
            return
        if row is None or not exposure or not (content := exposure.scenery.drawings[pane].content):
            self._session.selection.set(Selection())
            return
        # Its id and group may have to be tracked first; the rest need not wait for them.
        title = exposure.scenery.drawings[pane].pane.title * (len(exposure.pictures) > 1)
        self.facts.set(gaussian_facts(content.gaussians, row, title))
        clicked = Selection(row=row, pane=pane, frame=content.frame)
        known = content.gaussians.ids is not None and content.gaussians.groups is not None
        self._session.selection.set(identified(clicked, content) if known else clicked)

    def point_at(self, pane: int, x: float, y: float) -> Any:
        """The point of the world at a place in a pane, or None."""
        return self._probe(Picture.point_at, pane, x, y)

    def _probe(self, read: Callable[..., Any], pane: int, x: float, y: float) -> Any:
        exposure = self.exposure.value
        if not exposure or not (picture := exposure.pictures[pane]):
            return None
        radius = _PICK_RADIUS * self._density * exposure.detail.resolution
        return read(picture, x * picture.camera.width, y * picture.camera.height, radius)

    def _prepared(self, scenery: Scenery) -> None:
        self.scenery = scenery
        self._render()
        self.columns.set(scenery.columns)
        if self._session.selection.value == scenery.asked:
            self.facts.set(scenery.facts)
            self._session.selection.set(scenery.selection)

    def _failed(self, panes: tuple[Pane, ...], problem: str) -> None:
        advice = f"{problem}\n\nChoose another frame or colour to try again."
        blank = tuple(Drawing(Pane(pane.title, pane.subtitle, message=advice)) for pane in panes)
        self._prepared(Scenery(blank, self._session.look.value))

    def _render(self) -> None:
        if not self.scenery or not self._size:
            return
        self._asked = _DETAILS[self._level] if self._session.moving.value else FULL
        camera = self._session.camera(*self.pane_size)
        work = partial(expose, self.scenery, camera, self._density, self._asked, wait=False)
        look = self.scenery.look
        task = "" if (look.style, look.renderer) in self._tried else "Starting the renderer"
        self._rendering.submit(work, self._rendered, self._session.complain, task)

    def _sharpen(self) -> None:
        if not self._session.moving.value and self._asked != FULL:
            self._render()

    def _rendered(self, exposure: Exposure) -> None:
        if exposure.detail == _DETAILS[self._level] and exposure.seconds > _FLUID:
            self._level = min(self._level + 1, len(_DETAILS) - 1)
        elif exposure.seconds < (_FLUID if not exposure.draft else _FLUID / 3):
            self._level = max(self._level - 1, 0) if exposure.draft else 0
        if exposure.renderer:
            self._tried.add((exposure.scenery.look.style, exposure.scenery.look.renderer))
        before = self.exposure.value
        notice, was = self._session.notice, before.note if before else ""
        if exposure.note != was and (exposure.note or notice.value == _takeover(was)):
            notice.set(_takeover(exposure.note) if exposure.note else None)
        self.exposure.set(exposure)


def _warm_up(progress: Progress) -> None:
    ramp()
    rendering.warm_up()


def _takeover(why: str) -> Notice:
    return Notice(f"Drawing with cpu. {why}")
