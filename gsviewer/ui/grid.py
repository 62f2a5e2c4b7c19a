"""A list of rows under headings that sort it, by mouse or by the Menu key."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QResizeEvent, QStandardItemModel
from PySide6.QtWidgets import QMenu, QTableView


class Grid(QTableView):
    """Its owner fills in `lines_in_view`, and sorts when the header's indicator changes."""

    revealed = Signal()  # other lines have come into view

    def __init__(self, model: QStandardItemModel) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        model.setParent(self)
        self.setModel(model)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        for part in (self, header):
            part.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSectionsClickable(True)

    @property
    def lines_in_view(self) -> range:
        top, count = max(self.rowAt(0), 0), self.height() // self.verticalHeader().defaultSectionSize() + 2
        return range(self.model().rowCount())[top : top + count]

    def fit(self, lines: int) -> None:
        """As tall as its rows, up to `lines` of them."""
        rows = min(self.model().rowCount(), lines) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows)

    def scrollContentsBy(self, across: int, down: int) -> None:
        super().scrollContentsBy(across, down)
        self.revealed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.revealed.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """The keyboard cannot reach the headings."""
        menu, model = QMenu(self), self.model()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for place in range(model.columnCount()):
            if not self.isColumnHidden(place):
                title = model.headerData(place, Qt.Orientation.Horizontal).replace("&", "&&")
                menu.addAction(f"Sort by {title}", partial(self._sort_by, place))
        menu.popup(event.globalPos())

    def _sort_by(self, column: int) -> None:
        header, order = self.horizontalHeader(), Qt.SortOrder
        again = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (column, order.AscendingOrder)
        header.setSortIndicator(column, order.DescendingOrder if again else order.AscendingOrder)
