"""The arguments that the window and `gsviewer render` share."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from gsjepa.forecast.routes import parse_partition

if TYPE_CHECKING:
    from gsviewer.inspection.choices import Options

Scene = Annotated[
    list[str] | None,
    Argument(
        help="A file, a folder of frames, a glob or several frames. Without one, the demo.",
        show_default=False,
    ),
]
Model = Annotated[
    str | None,
    Option(help="A bundled name, a checkpoint, a run's folder or package.module:name. [default: default]"),
]
At = Annotated[
    int | None, Option(help="The context frame, counted from 0; in the scene view, the frame to show.")
]
Route = Annotated[str | None, Option("--partition", help="The composed route's steps, such as 2,2,4.")]
View = Annotated[str | None, Option(help="scene or paths. [default: paths, where the scene can be forecast]")]
Style = Annotated[str, Option(help="splats or ellipsoids.")]
Renderer = Annotated[str, Option(help="auto, cpu, open3d or gsplat.")]
Device = Annotated[str, Option(help="Where the model runs: auto, cpu, cuda, cuda:N or mps.")]
Up = Annotated[str | None, Option(help="The axis that points up: +x, -x, +y, -y, +z or -z.")]
ColourBy = Annotated[
    str, Option("--colour-by", "--color-by", help="appearance, group, id, speed or an extra column.")
]
Theme = Annotated[str | None, Option(help="dark or light.")]


def to_options(
    scene: list[str] | None, model: str | None, at: int | None, partition: str | None, *others: Any
) -> "Options":
    """From the flags, in the order of the fields of `Options`."""
    from gsviewer.inspection.choices import Options

    source = scene[0] if scene and len(scene) == 1 else scene or None
    return Options(source, model, at, None if partition is None else parse_partition(partition), *others)
