"""`gsviewer render`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gsjepa.cli.running import few_full_collections
from gsjepa.errors import InputError
from gsviewer.cli import flags

if TYPE_CHECKING:
    from gsviewer.inspection.choices import Options
    from gsviewer.inspection.views.offers import Export

_SUFFIXES = (".png", ".mp4", ".gif", ".svg", ".csv", ".npz", ".gstraj", ".gsview", "")


@flags.with_options
@few_full_collections()
def render(
    options: "Options",
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            help="The file to write: .png, .mp4, .gif, .svg (a plot), .csv (a table), .npz (a plan), "
            ".gstraj or FOLDER/ (the forecast), or .gsview (a saved view).",
        ),
    ],
    what: Annotated[
        str | None, Option(help="Words from the title of what to write, such as turntable, error or direct.")
    ] = None,
    size: Annotated[
        str | None, Option(help="Width and height in pixels. [default: 1920x1080; 960x540 for a GIF]")
    ] = None,
    parts: Annotated[str, Option(help="figure (with tables), viewports, or bare (no words).")] = "figure",
    rate: Annotated[int | None, Option(min=1, max=50, help="A movie's pictures a second.")] = None,
    camera: Annotated[str | None, Option(help="A dataset camera's name, or its number from 0.")] = None,
) -> None:
    """Write what the window would show as a picture, a movie or a table. It needs no display."""
    from gsviewer.inspection.exporting.files import data_exports, view_export, write
    from gsviewer.inspection.exporting.pictures import PARTS, Shot, picture_exports, usual_size
    from gsviewer.inspection.headless import on_terminal
    from gsviewer.inspection.report import Report, print_report

    path, pixels = Path(output).expanduser(), size and _parse_size(size)
    suffix = "" if output.endswith(("/", "\\")) else path.suffix.lower() or None
    if suffix not in _SUFFIXES:
        raise InputError(
            f"{output} cannot be written; end its name in {', '.join(_SUFFIXES)}or / for a folder."
        )
    if parts not in PARTS:
        raise InputError(f"There are no parts named {parts!r}; choose from {', '.join(PARTS)}.")
    with on_terminal(options) as (inspector, progress):
        if camera is not None:
            inspector.navigation.look_through_named(camera)
        shot = Shot(pixels or usual_size(inspector, suffix), parts, rate)
        offered = [
            *picture_exports(inspector, shot, windowless=True),
            *data_exports(inspector),
            view_export(inspector),
        ]
        if suffix in (".svg", ".csv") and not _matching(offered, suffix, what):
            from gsviewer.ui.plot_files import plot_exports, unseen_panels

            panels = unseen_panels(inspector)
            offered += plot_exports(panels)
        export, report = _chosen(offered, suffix, what), Report.of(inspector)
        if export.prepare:
            export.prepare()
            inspector.session.jobs.wait(progress)
        assert inspector.session.opened.value
        write(export, inspector.session.opened.value, path, progress)
    print_report(report)
    print(f"\nWrote {output} ({export.title})")


def _matching(offered: Sequence["Export"], suffix: str, what: str | None) -> list["Export"]:
    wanted = (what or "").casefold()
    found = [it for it in offered if it.suffix == suffix and wanted in it.title.casefold()]
    return sorted(found, key=lambda export: export.title.casefold() != wanted)


def _chosen(offered: Sequence["Export"], suffix: str, what: str | None) -> "Export":
    found = _matching(offered, suffix, what)
    if suffix == ".svg" and what is None and len(found) > 1:
        raise InputError(f"Choose a plot with --what: {', '.join(repr(export.title) for export in found)}.")
    if found:
        return found[0]
    kind = suffix or "a folder"
    if titles := [repr(export.title) for export in offered if export.suffix == suffix]:
        raise InputError(
            f"Nothing called {what!r} can be written as {kind}; choose from {', '.join(titles)}."
        )
    raise InputError(f"This view has nothing to write as {kind}. Choose another with --view.")


def _parse_size(text: str) -> tuple[int, int]:
    from gsviewer.inspection.exporting.pictures import SIDES

    found = re.fullmatch(r"\s*(\d{1,9})\s*[xX,]\s*(\d{1,9})\s*", text)
    if not found or any(int(side) not in SIDES for side in found.groups()):
        raise InputError(
            f"{text!r} is not a size; write it like 1920x1080, with sides of {SIDES[0]} to {SIDES[-1]:,}."
        )
    return int(found[1]), int(found[2])
