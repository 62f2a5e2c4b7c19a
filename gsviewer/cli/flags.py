"""The arguments that the window and `gsviewer render` share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from gsjepa.cli.options import Composed, Device, Direct, Model, Partition
from gsjepa.forecast.routes import parse_partition

_AT = (
    "The context frame, counted from 0; in the scene view, the frame to show; "
    "in the correspondence view, the first of the two frames."
)
_VIEW = "scene, paths or correspondence. [default: paths, where the scene can be forecast]"
_COLOURS = (
    "appearance, group, id, speed or an extra column; in the paths view also disagreement, route-distance, "
    "centre-error, covariance-error, latent-distance or existence. [default: appearance]"
)
_LAYOUT = "Of the paths view: side-by-side, direct-composed, direct-truth, composed-truth or difference."
_MAGNIFY = "Multiplies the gap between the routes. [default: enough to see, with --colour-by disagreement]"
_SCENE = "A file, a folder of frames, a glob or several frames. Without one, the demo."


def _shared(
    scene: Annotated[list[str] | None, Argument(help=_SCENE, show_default=False)] = None,
    model: Model = None,
    against: Annotated[str | None, Option(help="A second model, to show beside the first.")] = None,
    direct: Direct = None,
    composed: Composed = None,
    at: Annotated[int | None, Option(help=_AT)] = None,
    partition: Partition = None,
    view: Annotated[str | None, Option(help=_VIEW)] = None,
    layout: Annotated[str | None, Option(help=_LAYOUT)] = None,
    magnify: Annotated[float | None, Option(help=_MAGNIFY)] = None,
    style: Annotated[str | None, Option(help="splats or ellipsoids. [default: splats]")] = None,
    renderer: Annotated[str | None, Option(help="auto, cpu, open3d or gsplat. [default: auto]")] = None,
    device: Device = "auto",
    up: Annotated[str | None, Option(help="The axis that points up: +x, -x, +y, -y, +z or -z.")] = None,
    colour_by: Annotated[str | None, Option("--colour-by", "--color-by", help=_COLOURS)] = None,
    theme: Annotated[str | None, Option(help="dark or light.")] = None,
) -> None:
    """Only its signature is used. Each name is a field of `Options`."""


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the shared flags in place of the command's first parameter, which gets them as `Options`."""
    shared = inspect.signature(_shared).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @wraps(command)
    def run(**flags: Any) -> None:
        from gsviewer.inspection.choices import Options

        chosen = {name: flags.pop(name) for name in shared}
        scene, route = chosen["scene"], chosen["partition"]
        chosen["scene"] = scene[0] if scene and len(scene) == 1 else scene or None
        chosen["partition"] = None if route is None else parse_partition(route)
        command(Options(**chosen), **flags)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
