"""The tables, forecasts and saved view that can be written from a view as it stands."""

import csv
import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import gsjepa
import gsjepa.io
from gsjepa.atomic import atomic_write
from gsjepa.progress import Progress
from gsviewer.inspection.arrangement import Arrangement
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.saved_view import SUFFIX, write_view
from gsviewer.inspection.tables import Table
from gsviewer.inspection.views.offers import Export

if TYPE_CHECKING:
    from gsjepa import Comparison

PLY_FRAMES = ""
"""The suffix of a folder of PLY frames."""


def data_exports(inspector: Inspector) -> list[Export]:
    view, opened = inspector.view.value, inspector.session.opened.value
    if not opened:
        return []
    tables = [Export(it.title, ".csv", partial(write_csv, it)) for it in view.tables() if it.rows]
    outcome = inspector.session.forecasting.outcome.value
    forecasts = [
        Export(f"{route.capitalize()} forecast", suffix, partial(_write_forecast, opened, comparison, route))
        for route in ("composed", "direct")
        for suffix in (".gstraj", PLY_FRAMES)
        if outcome and (comparison := outcome.comparison)
    ]
    return [*view.exports(), *tables, *forecasts]


def view_export(inspector: Inspector) -> Export:
    arrangement = Arrangement.of(inspector.session, inspector.view.value)
    return Export("View", SUFFIX, lambda path, progress: write_view(arrangement, path))


def write(export: Export, opened: Opened, path: Path, progress: Progress) -> None:
    if opened.on_disk and path.exists():
        gsjepa.io.refuse_overwriting(opened.source, path)  # type: ignore[arg-type]
    export.write(path, progress)


def write_csv(table: Table, path: Path, progress: Progress) -> None:
    """Numbers in full, with their unit in the heading."""
    header = [
        f"{column.title} ({column.unit.strip()})" if column.unit else column.title for column in table.columns
    ]
    with atomic_write(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            map(_cell, cells) for cells in (header, *(row.cells for row in table.rows))
        )


def _cell(value: str | float) -> str | float:
    if isinstance(value, str):  # a spreadsheet would run it as a formula
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return "" if math.isnan(value) else value


def _write_forecast(
    opened: Opened, comparison: "Comparison", route: str, path: Path, progress: Progress
) -> None:
    """One frame for each cut, at its time in the scene, from which --direct and --composed read the route."""
    frames = [getattr(step, route) for step in comparison.steps]
    times = opened.scene.times_until(comparison.frame)[[step.frame for step in comparison.steps]]
    gsjepa.save(gsjepa.Trajectory(frames, times, up=opened.home.up), path, progress=progress)
