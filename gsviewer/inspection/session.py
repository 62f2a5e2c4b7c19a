"""The state that all views share."""

from functools import partial
from typing import TYPE_CHECKING

from gsviewer.inspection.choices import Look, Notice, Options, Selection
from gsviewer.inspection.forecasting import Forecasting
from gsviewer.inspection.jobs import Jobs
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.palette import DARK, LIGHT
from gsviewer.inspection.preferences import remember
from gsviewer.inspection.viewpoint import Viewpoint
from gsviewer.rendering import Camera, Orbit

if TYPE_CHECKING:
    from gsjepa.io import View as DatasetCamera


class Session:
    def __init__(self, options: Options) -> None:
        self.jobs = Jobs()
        self._remembering = self.jobs.lane("theme")  # writing waits for the disk
        self.opened: Observable[Opened | None] = Observable(None)
        self.opening = Observable("")  # what to say while a scene is on its way
        self.notice: Observable[Notice | None] = Observable(None)
        self.frame = Observable(0)
        self.orbit = Observable(Orbit())
        self.dataset_camera: Observable[DatasetCamera | None] = Observable(None)  # until the orbit moves
        self.orbit.changed.connect(lambda: self.dataset_camera.set(None))
        self.moving = Observable(False)  # the user is moving the camera, so a draft will do
        self.selection = Observable(Selection())
        self.look = Observable(Look().under(options))
        model = "default" if options.model is None else options.model
        self.forecasting = Forecasting(self.jobs, options.device, model)

    @property
    def length(self) -> int:
        """Frames in the open scene."""
        return len(self.opened.value.scene) if self.opened.value else 0

    @property
    def viewpoint(self) -> Viewpoint:
        return Viewpoint(self.orbit.value, self.dataset_camera.value)

    def camera(self, width: int, height: int) -> Camera:
        return self.viewpoint.camera(width, height)

    def complain(self, text: str) -> None:
        self.notice.set(Notice(text, problem=True))

    def choose_renderer(self, renderer: str) -> None:
        """Also takes the style that the renderer is for, if it draws only one."""
        style = {"open3d": "ellipsoids", "gsplat": "splats"}.get(renderer, self.look.value.style)
        self.look.update(renderer=renderer, style=style)

    def switch_style(self) -> None:
        self.look.update(style="ellipsoids" if self.look.value.style == "splats" else "splats")

    def switch_theme(self) -> None:
        self.look.update(theme=LIGHT if self.look.value.theme == DARK else DARK)
        self._remembering.send(partial(remember, "window", "theme", self.look.value.theme.name))

    def hide_selected(self) -> None:
        """Hides the selected group, or shows it again."""
        if (group := self.selection.value.group) is not None:
            self.look.update(hidden=self.look.value.hidden ^ {group}, isolated=None)

    def isolate_selected(self) -> None:
        """Draws only the selected group, or ends that."""
        look, group = self.look.value, self.selection.value.group
        self.look.update(isolated=None if look.isolated == group else group, hidden=look.hidden - {group})

    def show_all(self) -> None:
        self.look.update(hidden=frozenset(), isolated=None)
