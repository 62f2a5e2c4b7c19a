"""`gsviewer render`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from gsjepa.atomic import atomic_write
from gsjepa.errors import InputError
from gsviewer.cli import flags

_SIDES = range(16, 16385)


def render(
    output: Annotated[Path, Option("--output", "-o", help="The PNG to write.")],
    scene: flags.Scene = None,
    model: flags.Model = None,
    at: flags.At = None,
    partition: flags.Route = None,
    view: flags.View = None,
    style: flags.Style = "splats",
    renderer: flags.Renderer = "auto",
    device: flags.Device = "auto",
    up: flags.Up = None,
    colour_by: flags.ColourBy = "appearance",
    theme: flags.Theme = None,
    size: Annotated[str, Option(help="The image's width and height in pixels.")] = "1920x1080",
) -> None:
    """Write what the window would show as a PNG. It needs no display."""
    pixels = _parse_size(size)
    if output.suffix.lower() != ".png":
        raise InputError(f"{output} is not a PNG; give a name that ends in .png.")

    from gsviewer.inspection.figure import draw_figure
    from gsviewer.inspection.report import print_report, reporting

    options = flags.to_options(
        scene, model, at, partition, view, style, renderer, device, up, colour_by, theme
    )
    with reporting(options) as report:
        figure = draw_figure(report, pixels)
    with atomic_write(output) as temporary:
        figure.save(temporary, "png", compress_level=3)
    print_report(report)
    print(f"\nWrote {output}")


def _parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,9})\s*[xX,]\s*(\d{1,9})\s*", text)
    if not found or any(int(side) not in _SIDES for side in found.groups()):
        raise InputError(
            f"{text!r} is not a size; write it like 1920x1080, with sides of {_SIDES[0]} to {_SIDES[-1]:,}."
        )
    return int(found[1]), int(found[2])
