"""A `Table` as Qt's items."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPixmap, QStandardItem, QStandardItemModel

from gsviewer.inspection.choices import Look
from gsviewer.inspection.palette import group_colour
from gsviewer.inspection.tables import Row, Table
from gsviewer.ui.styling import tooltip

BAR = Qt.ItemDataRole.UserRole
"""A cell's share of the largest number in its column."""


class TableModel(QStandardItemModel):
    """Holds its cells in Qt. Asked of Python, one painting would wait for the GIL a thousand times."""

    def __init__(self) -> None:
        super().__init__()
        self.table = Table("")
        self.rows: list[Row] = []  # in the order on show
        self._largest: dict[int, float] = {}  # of each column with bars

    def replace(self, table: Table, column: int, *, descending: bool) -> None:
        """Sorted by `column`, if it has one. The cells are left for `fill`."""
        self.table, self.rows = table, list(table.rows)
        if 0 <= column < len(table.columns):
            self.rows.sort(key=lambda row: _rank(row.cells[column]), reverse=descending)
        self._largest = {
            place: max((_rank(row.cells[place])[1] for row in table.rows), default=0.0)
            for place, each in enumerate(table.columns)
            if each.bar
        }
        self.setColumnCount(len(table.columns))
        self.setRowCount(len(table.rows))
        for place, each in enumerate(table.columns):
            self.setHorizontalHeaderItem(place, _item(each.title, each.meaning, place))

    def fill(self, lines: range, look: Look) -> None:
        """Only these, since a table may have thousands."""
        strong = QFont()
        strong.setWeight(QFont.Weight.DemiBold)
        for line, row in zip(lines, self.rows[lines.start : lines.stop], strict=False):
            hidden = row.group is not None and not look.shows(row.group)
            for place, (column, cell) in enumerate(zip(self.table.columns, row.cells, strict=True)):
                item = _item(column.text(cell), f"{row.meaning} {column.meaning}".strip(), place)
                if place == 0 and row.group is not None:
                    item.setIcon(_swatch(look.theme.line if hidden else group_colour(row.group)))
                if hidden:
                    item.setForeground(QColor(look.theme.faint))
                if row.strong:
                    item.setFont(strong)
                if largest := self._largest.get(place):
                    item.setData(_rank(cell)[1] / largest, BAR)
                self.setItem(line, place, item)


def _item(text: str, meaning: str, column: int) -> QStandardItem:
    item = QStandardItem(text)
    item.setToolTip(tooltip(meaning))
    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
    item.setTextAlignment(Qt.AlignmentFlag.AlignVCenter | side)
    return item


def _swatch(colour: str) -> QIcon:
    """An icon that keeps its colour in a selected row."""
    square = QPixmap(32, 32)
    square.fill(QColor(colour))
    icon = QIcon(square)
    icon.addPixmap(square, QIcon.Mode.Selected)
    return icon


def _rank(cell: str | float) -> tuple[str, float]:
    return (cell, 0.0) if isinstance(cell, str) else ("", cell if math.isfinite(cell) else 0.0)
