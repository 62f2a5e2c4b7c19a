"""Everything that makes the same picture again: what a saved view, a demo and a movie start from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gsjepa.errors import InputError
from gsviewer.inspection.choices import Look, Options, Selection
from gsviewer.inspection.demo import Demo
from gsviewer.inspection.models import Model
from gsviewer.inspection.session import Session
from gsviewer.inspection.views import FORECAST_VIEW, VIEWS
from gsviewer.inspection.views.view import View
from gsviewer.rendering import Orbit


@dataclass(frozen=True, eq=False)
class Arrangement:
    """None leaves a choice as it is when a scene opens."""

    options: Options  # the scene, the model, the context, the route and the view
    state: Mapping[str, Any] = field(default_factory=dict)  # the view's own
    frame: int | None = None
    look: Look | None = None
    orbit: Orbit | None = None
    camera: str | None = None  # the name of a dataset camera, which overrides the orbit
    selection: Selection | None = None
    code: tuple[str, ...] = ()  # models that were left out, since loading them would run code
    missing: tuple[str, ...] = ()  # and those that are not there

    @classmethod
    def of(cls, session: Session, view: View) -> "Arrangement":
        """Its scene is the `Opened` itself, so that nothing is read or tracked again."""
        request, camera = session.forecasting.request.value, session.dataset_camera.value
        opened: Any = session.opened.value
        device = session.forecasting.device
        return cls(
            Options(opened, request.model.source, request.at, request.partition, view.name, device=device),
            view.state(),
            session.frame.value,
            session.look.value,
            session.orbit.value,
            camera.name if camera else None,
            session.selection.value,
        )

    @classmethod
    def of_demo(cls, demo: Demo) -> "Arrangement":
        view = next((view.name for view in VIEWS if demo in view.demos), FORECAST_VIEW)
        scene: Any = demo
        return cls(Options(scene, demo.model, demo.at, demo.partition, view), demo.state)

    def apply(self, session: Session, view: View) -> str:
        """To a view that has just been entered. Returns what could not be restored, if anything."""
        problem = ""
        try:
            if self.state:
                view.restore(_with_sources(self.state))
        except (InputError, LookupError, TypeError, ValueError) as error:
            problem = f"The saved settings of the {view.title} view cannot be used: {error}"
        if self.look:
            session.look.set(self.look)
        if self.orbit:
            session.orbit.set(self.orbit)
        cameras = session.opened.value.cameras if session.opened.value else ()
        session.dataset_camera.set(next((camera for camera in cameras if camera.name == self.camera), None))
        return problem

    def point(self, session: Session) -> None:
        """The playhead and the selection, which mean something only once the view has its results."""
        if self.frame is not None:
            session.frame.set(min(self.frame, session.length - 1))
        if self.selection:
            session.selection.set(self.selection)


def _with_sources(value: Any) -> Any:
    """Each `Model` as what it was made from, the way a saved view gives it back."""
    if isinstance(value, Mapping):
        return {key: _with_sources(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_with_sources(each) for each in value]
    return value.source if isinstance(value, Model) else value
