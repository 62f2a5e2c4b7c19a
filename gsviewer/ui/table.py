"""A `Table` as a sortable widget. Rows that describe a group are tied to the selection."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from gsviewer.inspection.choices import Selection
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import group_colour
from gsviewer.inspection.session import Session
from gsviewer.inspection.tables import Row, Table
from gsviewer.ui.styling import label, tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
_ROWS_IN_VIEW = 8


class TablePanel(QWidget):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self._session = session = inspector.session
        self._heading = label(role="heading", wrap=True)
        self._empty = label(role="faint", wrap=True)
        self.model = _Model(session)
        self.grid = grid = QTableView(showGrid=False, wordWrap=False)
        grid.setTabKeyNavigation(False)
        grid.setModel(self.model)
        grid.setIconSize(QSize(11, 11))
        grid.setItemDelegate(_Bars(self.model))
        grid.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        grid.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        grid.verticalHeader().hide()
        grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        grid.horizontalHeader().setHighlightSections(False)
        grid.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        grid.setSortingEnabled(True)
        grid.clicked.connect(self._select)
        grid.selectionModel().currentRowChanged.connect(self._follow_keys)
        grid.doubleClicked.connect(lambda: inspector.navigation.frame_selection())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        for widget in (self._heading, self._empty, grid):
            layout.addWidget(widget)
        self.model.modelReset.connect(self._show_selection)
        session.selection.changed.connect(self._show_selection)
        session.look.changed.connect(self._repaint)

    def show_table(self, table: Table) -> None:
        if table == self.model.table:
            return
        self._heading.setText(table.title)
        self._empty.setText(table.empty)
        self._empty.setVisible(not table.rows)
        self.grid.setVisible(bool(table.rows))
        self.model.replace(table)
        selectable = any(row.group is not None for row in table.rows)
        modes = QTableView.SelectionMode
        self.grid.setSelectionMode(modes.SingleSelection if selectable else modes.NoSelection)
        header = self.grid.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        if table.columns:
            header.setResizeContentsPrecision(_ROWS_IN_VIEW)
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        if selectable:  # a swatch and a label need less than the room that Qt leaves for a sort arrow
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
            header.resizeSection(
                0, max(self.grid.sizeHintForColumn(0), self.fontMetrics().horizontalAdvance("Group") + 14)
            )
        rows = min(len(table.rows), _ROWS_IN_VIEW) * self.grid.verticalHeader().defaultSectionSize()
        self.grid.setFixedHeight(header.sizeHint().height() + rows)

    def _select(self, index: Index) -> None:
        if (group := self.model.rows[index.row()].group) is not None:
            self._session.selection.set(Selection(group=group))

    def _follow_keys(self, index: Index) -> None:
        chosen = self._session.selection.value.group
        if index.isValid() and chosen is not None and self.model.rows[index.row()].group != chosen:
            self._select(index)

    def _show_selection(self) -> None:
        groups = [row.group for row in self.model.rows]
        group = self._session.selection.value.group
        if group is not None and group in groups:
            self.grid.selectRow(groups.index(group))
        else:
            self.grid.clearSelection()

    def _repaint(self) -> None:
        self.grid.viewport().update()


class _Model(QAbstractTableModel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.table = Table("")
        self.rows: list[Row] = []
        self.largest: dict[int, float] = {}  # of each column with bars
        self._order = (-1, Qt.SortOrder.AscendingOrder)

    def replace(self, table: Table) -> None:
        self.beginResetModel()
        self.table, self.rows = table, list(table.rows)
        column, order = self._order
        if 0 <= column < len(table.columns):
            self.rows.sort(key=lambda row: _rank(row.cells[column]), reverse=order == order.DescendingOrder)
        self.largest = {
            index: max((_rank(row.cells[index])[1] for row in table.rows), default=0.0)
            for index, column in enumerate(table.columns)
            if column.bar
        }
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (column, order)
        self.replace(self.table)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self.table.columns):
            return None
        column = self.table.columns[section]
        if role == Role.TextAlignmentRole:
            return _alignment(section)
        return {Role.DisplayRole: column.title, Role.ToolTipRole: tooltip(column.meaning)}.get(Role(role))

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, place = self.rows[index.row()], index.column()
        column, look = self.table.columns[place], self.session.look.value
        hidden = row.group is not None and not look.shows(row.group)
        match role:
            case Role.DisplayRole:
                return column.text(row.cells[place])
            case Role.ToolTipRole:
                return tooltip(f"{row.meaning} {column.meaning}".strip())
            case Role.TextAlignmentRole:
                return _alignment(place)
            case Role.DecorationRole if place == 0 and row.group is not None:
                return _swatch(look.theme.line if hidden else group_colour(row.group))
            case Role.ForegroundRole if hidden:
                return QColor(look.theme.faint)
            case Role.FontRole if row.strong:
                font = QFont()
                font.setWeight(QFont.Weight.DemiBold)
                return font
        return None


class _Bars(QStyledItemDelegate):
    """Underlines a number in proportion to the largest in its column."""

    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if largest := self._model.largest.get(index.column()):
            cell = QRectF(option.rect).adjusted(8, 0, -3, -1)
            length = cell.width() * _rank(self._model.rows[index.row()].cells[index.column()])[1] / largest
            colour = QColor(self._model.session.look.value.theme.accent)
            painter.fillRect(QRectF(cell.right() - length, cell.bottom() - 2, length, 2), colour)


def _swatch(colour: str) -> QIcon:
    """An icon that keeps its colour in a selected row."""
    square = QPixmap(32, 32)
    square.fill(QColor(colour))
    icon = QIcon(square)
    icon.addPixmap(square, QIcon.Mode.Selected)
    return icon


def _rank(cell: str | float) -> tuple[str, float]:
    return (cell, 0.0) if isinstance(cell, str) else ("", cell if math.isfinite(cell) else 0.0)


def _alignment(column: int) -> Qt.AlignmentFlag:
    return Qt.AlignmentFlag.AlignVCenter | (
        Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
    )
