"""A report as one labelled image: the viewports, their legends, and the tables under them."""

import sys
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gsviewer.inspection.exposure import FULL, expose
from gsviewer.inspection.legends import GAP, RAMP, SWATCH, legend_pieces
from gsviewer.inspection.palette import Theme, group_colour, ramp
from gsviewer.inspection.panes import Legend, Pane
from gsviewer.inspection.report import Report
from gsviewer.inspection.tables import Table

SIZE = (1920, 1080)

# In logical pixels: a figure is laid out as if it were at least 1280 x 720 of them.
_LOGICAL = (1280, 720)
_TEXT = 13
_LINE = 20
_MARGIN = 16
_HEADER = 36
_ROWS = 6


def draw_figure(report: Report, size: tuple[int, int] = SIZE) -> Image.Image:
    scenery = report.scenery
    sheet = _Sheet(size, scenery.look.theme)
    tables = report.tables
    band = max(((2 + max(min(len(table.rows), _ROWS), 1)) * _LINE + _MARGIN for table in tables), default=0)
    top, bottom = _HEADER, sheet.height - band
    pane_width = sheet.width / len(scenery.drawings)
    pixels = (max(-(-size[0] // len(scenery.drawings)), 1), max(round((bottom - top) * sheet.scale), 1))
    exposure = expose(scenery, report.orbit.camera(*pixels), sheet.scale, FULL, wait=True)
    if exposure.note:
        print(f"Note: {exposure.note}", file=sys.stderr)
    sheet.box(0, top, sheet.width, bottom - top, sheet.theme.canvas)
    for index, (drawing, picture) in enumerate(zip(scenery.drawings, exposure.pictures, strict=True)):
        if picture:
            sheet.paste(Image.fromarray(picture.rgb), index * pane_width, top)
        sheet.captions(drawing.pane, index * pane_width, top, pane_width, bottom - top)
        if index:
            sheet.box(index * pane_width, top, 1, bottom - top, sheet.theme.line)
    for level, legend in enumerate(scenery.legends, 1):
        sheet.legend(legend, bottom - level * (_LINE + GAP) - GAP / 2)
    indent = sheet.text(_MARGIN, _HEADER / 2, report.title, bold=True)
    sheet.text(_MARGIN + indent + 2 * GAP, _HEADER / 2, report.summary, sheet.theme.faint)
    left = float(_MARGIN)
    for table in tables:
        left += sheet.table(table, left, bottom + _MARGIN + 2) + 4 * _MARGIN
    return sheet.image


class _Sheet:
    """An image that is drawn on in logical pixels. Text is placed by the middle of its height."""

    def __init__(self, size: tuple[int, int], theme: Theme) -> None:
        self.theme = theme
        self.scale = min(size[0] / _LOGICAL[0], size[1] / _LOGICAL[1])
        self.width, self.height = size[0] / self.scale, size[1] / self.scale
        self.image = Image.new("RGB", size, theme.window)
        self._pen = ImageDraw.Draw(self.image)

    def measure(self, text: str, bold: bool = False) -> float:
        return _font(_TEXT * self.scale, bold).getlength(text) / self.scale

    def text(
        self, x: float, y: float, text: str, colour: str = "", *, bold: bool = False, anchor: str = "l"
    ) -> float:
        """Returns its width."""
        place, font = (x * self.scale, y * self.scale), _font(_TEXT * self.scale, bold)
        line = " ".join(text.split())
        self._pen.text(place, line, colour or self.theme.text, font, anchor + "m")
        return self.measure(line, bold)

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.image.paste(colour, tuple(round(edge * self.scale) for edge in (x, y, x + width, y + height)))  # type: ignore[arg-type]

    def paste(self, image: Image.Image, x: float, y: float) -> None:
        self.image.paste(image, (round(x * self.scale), round(y * self.scale)))

    def captions(self, pane: Pane, x: float, y: float, width: float, height: float) -> None:
        indent = self.measure(pane.title, bold=True) + GAP * bool(pane.subtitle)
        self.box(
            x + GAP, y + GAP, indent + self.measure(pane.subtitle) + 2 * GAP, _LINE + 4, self.theme.window
        )
        self.text(x + 2 * GAP, y + GAP + 2 + _LINE / 2, pane.title, bold=True)
        self.text(x + 2 * GAP + indent, y + GAP + 2 + _LINE / 2, pane.subtitle, self.theme.faint)
        lines = [""]
        for word in pane.message.split():
            if self.measure(f"{lines[-1]} {word}") > width - 4 * _MARGIN:
                lines.append("")
            lines[-1] += f" {word}"
        for number, line in enumerate(lines):
            self.text(
                x + width / 2,
                y + height / 2 + (number - len(lines) / 2) * _LINE,
                line,
                self.theme.faint,
                anchor="m",
            )

    def legend(self, legend: Legend, y: float) -> None:
        pieces = legend_pieces(legend, self.width - 100, self.measure, self.theme)
        x = self.width - GAP - sum(piece.advance for piece in pieces)
        self.box(x - GAP, y, self.width - x, _LINE + 4, self.theme.window)
        middle = y + 2 + _LINE / 2
        for piece in pieces:
            if piece.kind == "text":
                self.text(x, middle, piece.text, piece.colour)
            elif piece.kind == "swatch":
                self.box(x, middle - SWATCH / 2, SWATCH, SWATCH, piece.colour)
            else:
                strip = Image.fromarray((255 * ramp()[None]).astype(np.uint8))
                sides = max(round(RAMP * self.scale), 1), max(round(SWATCH * self.scale), 1)
                self.paste(strip.resize(sides), x, middle - SWATCH / 2)
            x += piece.advance

    def table(self, table: Table, x: float, y: float) -> float:
        """Returns its width."""
        heading = self.text(x, y, table.heading(_ROWS), bold=True)
        if not table.rows:
            return max(heading, self.text(x, y + _LINE, table.empty, self.theme.faint))
        lines = [[column.title for column in table.columns], *table.texts(_ROWS)]
        right = x
        for place, cells in enumerate(zip(*lines, strict=True)):
            right += max(self.measure(cell, bold=True) for cell in cells) + 1.5 * _MARGIN
            for number, (cell, row) in enumerate(zip(cells, (None, *table.rows), strict=False), 1):
                left, level = x, y + number * _LINE
                if place == 0 and row and row.group is not None:
                    self.box(x, level - SWATCH / 2, SWATCH, SWATCH, group_colour(row.group))
                    left += SWATCH + GAP
                colour, bold = self.theme.text if row else self.theme.faint, bool(row and row.strong)
                self.text(
                    right if place else left, level, cell, colour, bold=bold, anchor="r" if place else "l"
                )
        return max(heading, right - x)


@cache
def _font(size: float, bold: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    try:
        return ImageFont.truetype("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf", max(size, 1))
    except OSError:  # Pillow's own has no bold and few scripts, but is always there
        return ImageFont.load_default(max(size, 1))
