"""`gsviewer.show`: a window where there is a display, and a PNG where there is none."""

import io
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from gsjepa.errors import InputError
from gsviewer.inspection.choices import APPEARANCE, Options
from gsviewer.ui.display import why_no_display

if TYPE_CHECKING:
    from gsjepa import Forecaster, Gaussians, Trajectory
    from gsviewer.ui.window import Window


def show(
    scene: "str | Path | Trajectory | Gaussians | None" = None,
    model: "str | Path | Forecaster | None" = None,
    *,
    at: int | None = None,
    partition: Iterable[int] | None = None,
    view: str | None = None,
    style: str = "splats",
    renderer: str = "auto",
    device: str = "auto",
    up: str | None = None,
    colour_by: str = APPEARANCE,
    theme: str | None = None,
    block: bool | None = None,
) -> "Window | None":
    """Opens the window on `scene`, or on the demo, with `model`'s forecast from frame `at`.

    It returns when the window closes, or at once inside a running Qt event loop; `block` overrides that.
    With no display it writes the figure as a PNG in the current folder, prints the numbers, and returns None.
    """
    options = Options(scene, model, at, partition, view, style, renderer, device, up, colour_by, theme)
    return show_options(options, block)


def show_options(options: Options, block: bool | None = None) -> "Window | None":
    if why := why_no_display():
        path = _write_figure(options)
        print(f"\n{why}, so the picture was written to {path}")
        return None
    from gsviewer.ui.launch import run_window

    return run_window(options, block)


def _write_figure(options: Options) -> Path:
    from gsviewer.inspection.figure import draw_figure
    from gsviewer.inspection.report import print_report, reporting

    with reporting(options) as report:
        draw_figure(report).save(png := io.BytesIO(), "png", compress_level=3)
    print_report(report)
    names = (
        Path.cwd() / ("gsviewer.png" if number == 1 else f"gsviewer-{number}.png") for number in count(1)
    )
    while True:
        try:
            with (path := next(names)).open("xb") as file:
                file.write(png.getbuffer())
            return path
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(
                f"There is no display, and {path} cannot be written: {error.strerror}. "
                "Choose another place with `gsviewer render -o`."
            ) from None
