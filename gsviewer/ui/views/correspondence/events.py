"""The event list. It makes the text of a line only when that line is in view."""

from functools import cache
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QTableView, QVBoxLayout, QWidget

from gsviewer.inspection.annotations import draw_mark
from gsviewer.inspection.choices import Selection
from gsviewer.inspection.views.correspondence.listing import COLUMNS, line
from gsviewer.inspection.views.correspondence.signs import KINDS, WRONG
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.controls import Chooser
from gsviewer.ui.pen import QtPen
from gsviewer.ui.styling import label, tooltip
from gsviewer.ui.table import Index, Role
from gsviewer.ui.views.correspondence.inputs import Number

_ROOT = QModelIndex()
_ICON = 16
_ALL, _FIND = "all", "find"
_WIDTHS = {0: "Merge0000", 2: "Group0", 3: "Conf.00"}  # the other column takes the rest


class EventList(QWidget):
    def __init__(self, view: CorrespondenceView) -> None:
        super().__init__()
        self._view = view
        self.group = Chooser(
            "Group", "Shows only the events and edges of one motion group.", self._choose_group
        )
        self.confidence = Number(
            "Conf. ≥",
            "Less confident events are left out.",
            lambda least: view.sieve.update(least_confidence=least),
        )
        self.empty = label(role="faint", wrap=True)
        self.model = _Model(view)
        self.grid = grid = QTableView(showGrid=False, wordWrap=False)
        grid.setTabKeyNavigation(False)
        grid.setAccessibleName("Events")
        grid.setModel(self.model)
        grid.setIconSize(QSize(_ICON, _ICON))
        grid.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        grid.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        grid.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        grid.verticalHeader().hide()
        grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = grid.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        for section, sample in _WIDTHS.items():
            header.resizeSection(section, self.fontMetrics().horizontalAdvance(sample) + 4)
        header.sortIndicatorChanged.connect(self._sort)
        grid.clicked.connect(self._choose)
        grid.selectionModel().currentRowChanged.connect(self._follow_keys)
        filters = QHBoxLayout()
        filters.addWidget(self.group)
        filters.addStretch()
        filters.addWidget(label(self.confidence.accessibleName(), "faint"))
        filters.addWidget(self.confidence)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(filters)
        column.addWidget(self.empty, 1, Qt.AlignmentFlag.AlignTop)
        column.addWidget(grid, 1)
        view.relisted.connect(self._refresh)
        view.selecting.focus.changed.connect(self._show_selection)
        self._refresh()

    def _choose_group(self, value: str) -> None:
        if value == _FIND:
            self._view.pursuit.find_groups()
            self._refresh()
        else:
            self._view.session.selection.set(Selection(group=None if value == _ALL else int(value)))

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        self._view.order.update(column=column, descending=order == Qt.SortOrder.DescendingOrder)

    def _choose(self, index: Index) -> None:
        self._view.selecting.event(int(self._view.events[index.row()]))

    def _follow_keys(self, index: Index) -> None:
        if index.isValid() and self._view.place() not in (None, index.row()):
            self._choose(index)

    def _refresh(self) -> None:
        view, findings, order = self._view, self._view.findings, self._view.order.value
        self.model.reload()
        grouped, group = bool(findings and findings.grouped), view.session.selection.value.group
        labels = np.unique(findings.event_groups).tolist() if findings else []
        titles = {
            str(it): f"Group {it}" for it in sorted({*labels, -1 if group is None else group}) if it >= 0
        }
        self.group.offer(
            {_ALL: "All groups"} | (titles if grouped else {_FIND: "Find groups"}),
            _ALL if group is None else str(group),
        )
        self.confidence.display(view.sieve.value.least_confidence)
        self.grid.setColumnHidden(2, not grouped)
        with QSignalBlocker(self.grid.horizontalHeader()):
            self.grid.horizontalHeader().setSortIndicator(order.column, Qt.SortOrder(int(order.descending)))
        nothing = "Nothing split, merged, appeared or vanished. Click a Gaussian to see where it went."
        self.empty.setText(
            "" if not findings else "No event passes the filters." if len(findings.kinds) else nothing
        )
        self.empty.setVisible(not len(view.events))
        self.grid.setVisible(bool(len(view.events)))
        self._show_selection()

    def _show_selection(self) -> None:
        if (place := self._view.place()) is None:
            self.grid.clearSelection()
        else:
            self.grid.selectRow(place)


class _Model(QAbstractTableModel):
    def __init__(self, view: CorrespondenceView) -> None:
        super().__init__()
        self._view = view
        self._findings, self._events = view.findings, view.events

    def reload(self) -> None:
        self.beginResetModel()
        self._findings, self._events = self._view.findings, self._view.events
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self._events)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        column = COLUMNS[section]
        return (
            column.title
            if role == Role.DisplayRole
            else tooltip(column.meaning)
            if role == Role.ToolTipRole
            else None
        )

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        assert self._findings
        event, column = int(self._events[index.row()]), index.column()
        if role == Role.DisplayRole:
            return line(self._findings, event)[column]
        if role == Role.ToolTipRole:
            return tooltip(f"{line(self._findings, event)[column]}. {COLUMNS[column].meaning}")
        if role == Role.ForegroundRole and column == 1 and self._findings.false[event]:
            return QColor(WRONG.colour(self._view.session.look.value.theme))
        if role == Role.DecorationRole and column == 0:
            sign = KINDS[self._findings.kinds[event]]
            return _icon(sign.shape, sign.colour(self._view.session.look.value.theme))
        return None


@cache
def _icon(shape: str, colour: str) -> QIcon:
    picture = QPixmap(3 * _ICON, 3 * _ICON)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.scale(3, 3)
        draw_mark(QtPen(painter), _ICON / 2, _ICON / 2, shape, colour)
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon
