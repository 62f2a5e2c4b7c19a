"""A report as one labelled image: the viewports, their legends, and the tables under them."""

import sys
from functools import cache

from PIL import Image

from gsviewer.inspection.annotations import GAP, SWATCH, Pen, annotate, draw_captions, draw_gizmo, shortened
from gsviewer.inspection.exposure import FULL, expose
from gsviewer.inspection.palette import Theme, group_colour
from gsviewer.inspection.report import Report
from gsviewer.inspection.sheet import Sheet
from gsviewer.inspection.tables import Table

SIZE = (1920, 1080)

# In logical pixels: a figure is laid out as if it had at least 1280 x 720 of them.
_LOGICAL = (1280, 720)
_LINE = 20
_MARGIN = 16
_HEADER = 36
_WIDEST = 150  # of a cell, so that a long name cannot push the next table out
_ROWS = 7  # both routes of two models, and the three baselines


def draw_figure(report: Report, size: tuple[int, int] = SIZE) -> Image.Image:
    theme, scale = report.scenery.look.theme, _scale(size)
    sheet = Sheet(size, scale, theme.window)
    lines = max((2 + min(len(table.rows), _ROWS) for table in report.tables), default=0)
    bottom = sheet.size[1] - (lines * _LINE + _MARGIN if lines else 0)
    pictures = draw_viewports(report, (size[0], max(round((bottom - _HEADER) * scale), 1)), scale)
    sheet.image.paste(pictures, (0, round(_HEADER * scale)))
    title = shortened(sheet, report.title, sheet.size[0] / 3, bold=True)
    indent = _MARGIN + sheet.measure(title, True) + 2 * GAP
    sheet.text(_MARGIN, _HEADER / 2, title, theme.text, True)
    sheet.text(
        indent, _HEADER / 2, shortened(sheet, report.summary, sheet.size[0] - indent - _MARGIN), theme.faint
    )
    left = float(_MARGIN)
    space = _MARGIN if len(report.tables) < 3 else _MARGIN / 2
    for table in report.tables:
        left += _draw_table(sheet, table, left, bottom + _MARGIN + 2, space, theme) + 4 * space
    return sheet.image


def draw_viewports(
    report: Report, size: tuple[int, int], scale: float | None = None, *, bare: bool = False
) -> Image.Image:
    """The panes with their titles, legends and gizmo, as the window draws them; `bare` leaves those out."""
    scenery, scale = report.scenery, scale or _scale(size)
    theme, panes = scenery.look.theme, [drawing.pane for drawing in scenery.drawings]
    sheet = Sheet(size, scale, theme.canvas)
    camera = report.viewpoint.camera(-(-size[0] // len(panes)), size[1])
    exposure = expose(scenery, camera, scale, FULL, wait=True)
    if exposure.note:
        _say_once(f"Note: cpu drew the picture. {exposure.note}")
    for index, picture in enumerate(exposure.pictures):
        if picture:
            sheet.image.paste(Image.fromarray(picture.rgb), (index * size[0] // len(panes), 0))
    if bare:
        return sheet.image
    draw_captions(sheet, sheet.size, theme, [it.content for it in scenery.drawings], camera)
    annotate(sheet, sheet.size, theme, [it.pane for it in exposure.scenery.drawings], scenery.legends)
    draw_gizmo(sheet, sheet.size[1], camera, theme)
    return sheet.image


def _scale(size: tuple[int, int]) -> float:
    return min(size[0] / _LOGICAL[0], size[1] / _LOGICAL[1])


@cache
def _say_once(note: str) -> None:
    print(note, file=sys.stderr)


def _draw_table(pen: Pen, table: Table, x: float, y: float, space: float, theme: Theme) -> float:
    """Returns its width."""
    heading = shortened(pen, table.heading(_ROWS), 2.5 * _WIDEST, bold=True)
    pen.text(x, y, heading, theme.text, True)
    if not table.rows:
        pen.text(x, y + _LINE, table.empty, theme.faint)
        return max(pen.measure(heading, True), pen.measure(table.empty))
    lines = [[column.title for column in table.columns], *table.texts(_ROWS)]
    lines = [[shortened(pen, cell, _WIDEST) for cell in line] for line in lines]
    right = x
    for place, cells in enumerate(zip(*lines, strict=True)):
        right += max(pen.measure(cell, True) for cell in cells) + 1.5 * space
        for number, (cell, row) in enumerate(zip(cells, (None, *table.rows), strict=False), 1):
            bold, level = bool(row and row.strong), y + number * _LINE
            left = right - pen.measure(cell, bold) if place else x
            if place == 0 and row and row.group is not None:
                pen.box(x, level - SWATCH / 2, SWATCH, SWATCH, group_colour(row.group), 2)
                left += SWATCH + GAP
            pen.text(left, level, cell, theme.text if row else theme.faint, bold)
    return max(pen.measure(heading, True), right - x)
