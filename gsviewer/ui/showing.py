"""`gsviewer.show`: a window where there is a display, and a PNG where there is none."""

import io
from collections.abc import Iterable
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from gsjepa.errors import InputError
from gsviewer.inspection.choices import Options
from gsviewer.ui.display import why_no_display
from gsviewer.ui.ipython import in_notebook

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
    style: str | None = None,
    renderer: str | None = None,
    device: str = "auto",
    up: str | None = None,
    colour_by: str | None = None,
    theme: str | None = None,
    against: "str | Path | Forecaster | None" = None,
    direct: "str | Path | Trajectory | Gaussians | None" = None,
    composed: "str | Path | Trajectory | Gaussians | None" = None,
    layout: str | None = None,
    magnify: float | None = None,
    block: bool | None = None,
) -> "Window | None":
    """Opens the window on a scene, a saved view or the demo, with `model`'s forecast from frame `at`.

    It returns when the window closes, or at once in IPython or a running Qt application; `block` overrides
    that. With no display it prints the numbers and returns None, and the figure is shown in the notebook, or
    else written as a PNG in the current folder.
    """
    look = style, renderer, device, up, colour_by, theme
    options = Options(scene, model, at, partition, view, *look, against, direct, composed, layout, magnify)
    return show_options(options, block)


def show_options(options: Options, block: bool | None = None) -> "Window | None":
    if not (why := why_no_display(lambda: import_module("gsviewer.inspection.inspector"))):
        from gsviewer.ui.launch import run_window

        return run_window(options, block)
    png = _figure(options)
    if in_notebook():
        from IPython.display import Image, display

        display(Image(png))
    else:
        print(f"\n{why}, so the picture was written to {_write_new(png)}")
    return None


def _figure(options: Options) -> bytes:
    from gsjepa.cli.running import few_full_collections
    from gsviewer.inspection.figure import draw_figure
    from gsviewer.inspection.headless import on_terminal
    from gsviewer.inspection.report import Report, print_report

    with few_full_collections(), on_terminal(options) as (inspector, _):
        draw_figure(report := Report.of(inspector)).save(png := io.BytesIO(), "png", compress_level=3)
    print_report(report)
    return png.getvalue()


def _write_new(png: bytes) -> Path:
    names = (
        Path.cwd() / ("gsviewer.png" if number == 1 else f"gsviewer-{number}.png") for number in count(1)
    )
    while True:
        try:
            with (path := next(names)).open("xb") as file:
                file.write(png)
            return path
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(
                f"There is no display, and {path} cannot be written: {error.strerror}. "
                "Choose another place with `gsviewer render -o`."
            ) from None
