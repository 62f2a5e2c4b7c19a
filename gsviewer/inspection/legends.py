"""A legend laid out as a row of pieces, for the window and for figures to paint."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from gsviewer.inspection.palette import Theme
from gsviewer.inspection.panes import Legend
from gsviewer.inspection.tables import number

GAP = 8  # logical pixels, as are all lengths here
SWATCH = 10
RAMP = 130


@dataclass(frozen=True)
class Piece:
    kind: Literal["text", "swatch", "ramp"]
    advance: float
    colour: str = ""
    text: str = ""


def legend_pieces(legend: Legend, room: float, measure: Callable[[str], float], theme: Theme) -> list[Piece]:
    """From left to right, cut short where it would be wider than `room`."""

    def words(text: str, colour: str = theme.faint) -> Piece:
        return Piece("text", measure(text) + GAP, colour, text)

    pieces = [words(legend.title, theme.text)]
    for name, colour in legend.swatches:
        pieces += [Piece("swatch", SWATCH + GAP / 2, colour), words(name)]
    if legend.span:
        pieces += [words(number(legend.span[0])), Piece("ramp", RAMP + GAP), words(number(legend.span[1]))]
    if legend.note:
        pieces.append(words(legend.note))
    while len(pieces) > 2 and sum(piece.advance for piece in pieces) + GAP > room:
        pieces[-2:] = [words("…")]
    return pieces
