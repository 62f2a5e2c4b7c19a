"""A `Table` as a sortable widget. Rows that describe a group are tied to the selection."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QVBoxLayout, QWidget

from gsviewer.inspection.choices import Selection
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.session import Session
from gsviewer.inspection.tables import Table
from gsviewer.ui.grid import Grid
from gsviewer.ui.styling import label
from gsviewer.ui.table_model import BAR, TableModel

Index = QModelIndex | QPersistentModelIndex

_FIRST_COLUMN = 24  # digits wide at most, so that a long name leaves room for the numbers


class TablePanel(QWidget):
    def __init__(self, inspector: Inspector, most: int = 8) -> None:
        """It scrolls where there are more rows than `most`."""
        super().__init__()
        self._most = most
        self._session = session = inspector.session
        self._heading = label(role="heading", wrap=True)
        self._empty = label(role="faint", wrap=True)
        self._bars = _Bars(session, self)
        self._look = session.look.value
        self.model = TableModel()
        self.grid = grid = Grid(self.model)
        grid.setIconSize(QSize(11, 11))
        grid.horizontalHeader().setResizeContentsPrecision(most)
        grid.horizontalHeader().sortIndicatorChanged.connect(lambda: self._replace(self.model.table))
        grid.revealed.connect(self._fill)
        grid.clicked.connect(self._select)
        grid.activated.connect(self._select)
        grid.selectionModel().currentRowChanged.connect(self._follow_keys)
        grid.doubleClicked.connect(lambda: inspector.navigation.frame_selection())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        for widget in (self._heading, self._empty, grid):
            layout.addWidget(widget)
        session.selection.changed.connect(self._show_selection)
        session.look.changed.connect(self._follow_look)

    def show_table(self, table: Table) -> None:
        if table == self.model.table:
            return
        self._heading.setText(table.title)
        self._empty.setText(table.empty)
        self._empty.setVisible(not table.rows)
        self.grid.setVisible(bool(table.rows))
        self.grid.setAccessibleName(table.title)
        selectable = any(row.group is not None for row in table.rows)
        modes = Grid.SelectionMode
        self.grid.setSelectionMode(modes.SingleSelection if selectable else modes.NoSelection)
        header = self.grid.horizontalHeader()
        if [it.title for it in table.columns] != [it.title for it in self.model.table.columns]:
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)  # another table, in its own order
        self._replace(table)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        if table.columns:
            # A swatch and a label need less than the room that Qt leaves for a sort arrow.
            least = self.fontMetrics().horizontalAdvance(table.columns[0].title) + 14
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
            most = _FIRST_COLUMN * self.fontMetrics().horizontalAdvance("0")
            header.resizeSection(0, min(max(self.grid.sizeHintForColumn(0), least), most))
        for place, column in enumerate(table.columns):
            self.grid.setItemDelegateForColumn(place, self._bars if column.bar else self.grid.itemDelegate())

    def _replace(self, table: Table) -> None:
        header = self.grid.horizontalHeader()
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        self.grid.selectionModel().reset()  # silently: its rows are about to mean others
        self.model.replace(table, header.sortIndicatorSection(), descending=descending)
        self.grid.fit(self._most)
        self._fill()
        self._show_selection()
        self.grid.viewport().update()

    def _fill(self) -> None:
        self.model.fill(self.grid.lines_in_view, self._look)

    def _follow_look(self) -> None:
        old, self._look = self._look, (new := self._session.look.value)
        if (old.hidden, old.isolated, old.theme) != (new.hidden, new.isolated, new.theme):
            self._fill()

    def _select(self, index: Index) -> None:
        if (group := self.model.rows[index.row()].group) is not None:
            self._session.selection.set(Selection(group=group))

    def _follow_keys(self, index: Index, before: Index) -> None:
        """Qt also makes the first row current when the focus arrives, which selects nothing."""
        moved = index.isValid() and before.isValid()
        if moved and self.model.rows[index.row()].group != self._session.selection.value.group:
            self._select(index)

    def _show_selection(self) -> None:
        groups = [row.group for row in self.model.rows]
        group = self._session.selection.value.group
        if group is not None and group in groups:
            self.grid.selectRow(groups.index(group))
        else:
            self.grid.clearSelection()


class _Bars(QStyledItemDelegate):
    """Underlines a number in proportion to the largest in its column."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        cell = QRectF(option.rect).adjusted(8, 0, -3, -1)
        length = cell.width() * (index.data(BAR) or 0)
        colour = QColor(self._session.look.value.theme.accent)
        painter.fillRect(QRectF(cell.right() - length, cell.bottom() - 2, length, 2), colour)
