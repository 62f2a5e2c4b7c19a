"""What lies flat over the viewports: titles, messages, legends and the axis gizmo.

Written once, for any `Pen`: the window's is over Qt, a figure's over Pillow. Lengths are logical pixels.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np
from cmap import Color

from gsviewer.inspection.palette import Theme, ramp
from gsviewer.inspection.panes import Content, Legend, Pane
from gsviewer.inspection.tables import number
from gsviewer.rendering import Camera
from gsviewer.rendering.overlays import AXIS_COLORS, OUTLINES

GAP = 8
SWATCH = 10

_RAMP = 128
_MARK = 12
_LINE = [(-1.0, 0.0), (1.0, 0.0)]
_MARKS = OUTLINES | {"line": [_LINE], "arrow": [_LINE, [(0.2, -0.6), (1, 0), (0.2, 0.6)]]}
_LEADER = 16  # from a caption's point to its words, up and to the side
_ARM, _TIP = 26, 8  # of the gizmo
_GIZMO = _ARM + _TIP + GAP  # its centre, from the lower left corner
_AXIS_COLOURS = {axis: Color(colour).hex for axis, colour in zip("xyz", AXIS_COLORS, strict=True)}


class Pen(Protocol):
    line_height: float

    def measure(self, text: str, bold: bool = False) -> float: ...

    def text(self, x: float, y: float, text: str, colour: str, bold: bool = False) -> None:
        """Starts at `x`, with the middle of its height at `y`."""

    def box(
        self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0
    ) -> None: ...

    def line(
        self, start: tuple[float, float], end: tuple[float, float], colour: str, width: float
    ) -> None: ...

    def ramp(self, x: float, y: float, width: float, height: float, pixels: bytes) -> None:
        """Stretches a row of RGB pixels over a box."""


def annotate(
    pen: Pen, size: tuple[float, float], theme: Theme, panes: Sequence[Pane], legends: Sequence[Legend] = ()
) -> None:
    """Over `panes` that share the width of an area at the origin."""
    width, height = size[0] / len(panes), size[1]
    for index, pane in enumerate(panes):
        _title(pen, index * width, width, pane, theme)
        lines = wrapped(pen, pane.message, width - 6 * GAP)
        for place, line in enumerate(lines):
            y = height / 2 + (place - (len(lines) - 1) / 2) * (pen.line_height + 3)
            pen.text((index + 0.5) * width - pen.measure(line) / 2, y, line, theme.faint)
        if index:
            pen.box(index * width, 0, 1, height, theme.line)
    for level, legend in enumerate(legends, 1):
        _legend(pen, size[0] - GAP, height - GAP / 2 - level * (pen.line_height + 1.5 * GAP), legend, theme)


def draw_mark(pen: Pen, x: float, y: float, shape: str, colour: str) -> None:
    """A marker's shape, centred there."""
    for path in _MARKS[shape]:
        for start, end in pairwise((x + right * _MARK / 2, y + down * _MARK / 2) for right, down in path):
            pen.line(start, end, colour, 2)


def draw_captions(
    pen: Pen, size: tuple[float, float], theme: Theme, contents: Sequence[Content | None], camera: Camera
) -> None:
    """Those of each pane's content, through the camera that the panes share."""
    width, height = size[0] / len(contents), pen.line_height + GAP / 2
    for index, content in enumerate(contents):
        taken: list[tuple[float, float, float]] = []
        for caption in content.captions if content else ():
            pixel, depth = camera.project(np.array(caption.position))
            x, y = (pixel * width / camera.width).tolist()
            room = pen.measure(caption.text, True) + GAP
            for right, down in ((1, -1), (-1, -1), (1, 1), (-1, 1)) if depth > camera.near else ():
                left, top = x + right * _LEADER - room * (right < 0), y + down * _LEADER - height * (down < 0)
                inside = 0 < left < width - room and 0 < top < size[1] - height
                if inside and not any(a - room < left < b and abs(top - c) < height for a, b, c in taken):
                    taken.append((left, left + room, top))
                    x, left = x + index * width, left + index * width
                    start, end = ((x + right * far, y + down * far) for far in (_LEADER / 2.5, _LEADER + 1))
                    pen.line(start, end, caption.colour, 1.5)
                    pen.box(left, top, room, height, theme.window, 4)
                    pen.text(left + GAP / 2, top + height / 2, caption.text, caption.colour, True)
                    break


def draw_gizmo(pen: Pen, height: float, camera: Camera, theme: Theme) -> None:
    for axis, x, y in _tips(height, camera):
        colour = _AXIS_COLOURS[axis[1]]
        radius = _TIP if axis[0] == "+" else _TIP / 3
        if axis[0] == "+":
            pen.line((_GIZMO, height - _GIZMO), (x, y), colour, 2)
        pen.box(x - radius, y - radius, 2 * radius, 2 * radius, colour, radius)
        if axis[0] == "+":
            pen.text(x - pen.measure(axis[1], True) / 2, y - 1, axis[1], theme.canvas, True)


def gizmo_axis_at(x: float, y: float, height: float, camera: Camera) -> str | None:
    """Such as "+x": the nearest axis whose tip lies there."""
    return next(
        (axis for axis, *tip in reversed(_tips(height, camera)) if math.dist(tip, (x, y)) <= _TIP), None
    )


def _tips(height: float, camera: Camera) -> list[tuple[str, float, float]]:
    """The six ends of the axes, farthest first."""
    tips = []
    for index, name in enumerate("xyz"):
        for sign in (1, -1):
            right, down, depth = (sign * camera.viewmat[:3, index]).tolist()
            tips.append((-depth, "-+"[sign > 0] + name, _GIZMO + _ARM * right, height - _GIZMO + _ARM * down))
    return [tip[1:] for tip in sorted(tips)]


def _title(pen: Pen, left: float, width: float, pane: Pane, theme: Theme) -> None:
    if not pane.title:
        return
    room, height = width - 4 * GAP, pen.line_height + GAP
    title = shortened(pen, pane.title, max(room - pen.measure(pane.subtitle) - GAP, room / 2), bold=True)
    indent = pen.measure(title, True) + GAP * bool(pane.subtitle)
    subtitle = shortened(pen, pane.subtitle, room - indent)
    pen.box(left + GAP, GAP, indent + pen.measure(subtitle) + 2 * GAP, height, theme.window, 4)
    pen.text(left + 2 * GAP, GAP + height / 2, title, theme.text, True)
    pen.text(left + 2 * GAP + indent, GAP + height / 2, subtitle, theme.faint)


def _legend(pen: Pen, right: float, top: float, legend: Legend, theme: Theme) -> None:
    def words(text: str) -> tuple[str, str, float]:
        return "text", text, pen.measure(text) + GAP

    pieces = [words(legend.title)]  # each a kind, its text or colour, and its advance
    for name, colour in legend.swatches:
        pieces += [("swatch", colour, SWATCH + GAP / 2), words(name)]
    for name, colour, shape in legend.marks:
        pieces += [(shape, colour, _MARK + GAP / 2), words(name)]
    if legend.span:
        pieces += [words(number(legend.span[0])), ("ramp", "", _RAMP + GAP), words(number(legend.span[1]))]
    if legend.note:
        pieces.append(words(legend.note))
    while (x := right - sum(piece[2] for piece in pieces)) < 2 * _GIZMO + GAP and len(pieces) > 2:
        pieces[-2:] = [words("…")]
    middle = top + (pen.line_height + GAP) / 2
    pen.box(x - GAP, top, right - x + GAP, pen.line_height + GAP, theme.window, 4)
    for place, (kind, value, advance) in enumerate(pieces):
        if kind == "text":
            pen.text(x, middle, value, theme.faint if place else theme.text)
        elif kind == "swatch":
            pen.box(x, middle - SWATCH / 2, SWATCH, SWATCH, value, 2)
        elif kind in _MARKS:
            draw_mark(pen, x + _MARK / 2, middle, kind, value)
        else:
            pen.ramp(x, middle - SWATCH / 2, _RAMP, SWATCH, (255 * ramp()).round().astype("uint8").tobytes())
        x += advance


def shortened(pen: Pen, text: str, room: float, *, bold: bool = False) -> str:
    """One line, without its middle if it is wider than `room`."""
    text = " ".join(text.split())
    short, kept = text, len(text) // 2
    while kept and (width := pen.measure(short, bold)) > room:
        kept = max(min(kept - 1, int(kept * room / width)), 0)
        short = f"{text[:kept]}…{text[len(text) - kept :]}"
    return short


def wrapped(pen: Pen, text: str, room: float) -> list[str]:
    lines: list[str] = []
    for paragraph in text.splitlines():
        lines.append("")
        for word in paragraph.split():
            if lines[-1] and pen.measure(f"{lines[-1]} {word}") > room:
                lines.append("")
            lines[-1] = shortened(pen, f"{lines[-1]} {word}", room)
    return lines
