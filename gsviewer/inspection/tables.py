"""Numbers as rows and columns, which the window, the terminal and figures each lay out their own way."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    title: str
    meaning: str  # the tooltip of its heading and its numbers
    unit: str = ""
    bar: bool = False  # drawn with a bar, relative to the column's largest value
    small: float = 1e-3  # lesser numbers are written with an exponent

    def text(self, value: str | float) -> str:
        return (
            value if isinstance(value, str) else number(value, self.small) + self.unit * math.isfinite(value)
        )


@dataclass(frozen=True)
class Row:
    cells: tuple[str | float, ...]
    group: int | None = None  # the motion group that it describes
    strong: bool = False
    meaning: str = ""  # its tooltip, where the column's would not do


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[Column, ...] = ()
    rows: tuple[Row, ...] = ()
    empty: str = ""  # why there are no rows, and what to do about it

    def heading(self, most: int) -> str:
        """The title of a layout that has room for only `most` rows."""
        return self.title + f" (first {most} of {len(self.rows):,})" * (len(self.rows) > most)

    def texts(self, most: int) -> list[list[str]]:
        return [list(map(Column.text, self.columns, row.cells)) for row in self.rows[:most]]


def number(value: float, small: float = 1e-3) -> str:
    """Whole numbers in full, others to three significant digits."""
    if isinstance(value, int):
        return f"{value:,}"
    if not math.isfinite(value):
        return "n/a"
    if value == 0:
        return "0"
    if abs(value) >= 100:
        return f"{value:,.0f}" if abs(value) < 1e7 else f"{value:.2e}"
    return f"{value:#.3g}".rstrip(".") if abs(value) >= small else f"{value:.1e}".replace("e-0", "e-")


GROUP = Column(
    "Group", "A motion group: Gaussians that move as one body. Click selects it, double-click frames it."
)
SIZE = Column("Size", "How many Gaussians the group has.")
