"""The event list. It makes the text of a line only when that line is in view."""

from functools import cache

import numpy as np
from PySide6.QtCore import QItemSelection, QModelIndex, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QVBoxLayout, QWidget

from gsviewer.inspection.annotations import draw_mark
from gsviewer.inspection.choices import Selection
from gsviewer.inspection.views.correspondence.listing import COLUMNS, line
from gsviewer.inspection.views.correspondence.signs import KINDS, WRONG
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.controls import Chooser
from gsviewer.ui.grid import Grid
from gsviewer.ui.pen import QtPen
from gsviewer.ui.styling import label, tooltip
from gsviewer.ui.views.correspondence.inputs import Number

_ICON = 16
_ALL, _FIND = "all", "find"
_WIDTHS = {0: "Merge0000", 2: "Group0", 3: "Conf.00"}  # the other column takes the rest
_NOTHING = "Nothing split, merged, appeared or vanished. Click a Gaussian to see where it went."
_FILTERED = "No event passes the filters. Click a count, lower the confidence, or show all groups."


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
        self.model = QStandardItemModel(0, len(COLUMNS))
        for place, heading in enumerate(COLUMNS):
            self.model.setHorizontalHeaderItem(place, _item(heading.title, heading.meaning))
        self.grid = grid = Grid(self.model)
        grid.setAccessibleName("Events")
        grid.setIconSize(QSize(_ICON, _ICON))
        header = grid.horizontalHeader()
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        for section, sample in _WIDTHS.items():
            header.resizeSection(section, self.fontMetrics().horizontalAdvance(sample) + 4)
        header.sortIndicatorChanged.connect(self._sort)
        grid.activated.connect(self._choose)
        grid.selectionModel().selectionChanged.connect(self._follow_highlight)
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
        grid.revealed.connect(self._fill)
        view.relisted.connect(self._refresh)
        view.session.look.changed.connect(self._follow_theme)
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

    def _choose(self, index: QModelIndex) -> None:
        self._view.selecting.event(int(self._view.events[index.row()]))

    def _follow_highlight(self, highlighted: QItemSelection) -> None:
        """Whether a click, a drag or a key has moved it."""
        for index in highlighted.indexes()[:1]:
            if self._view.place() != index.row():
                self._choose(index)

    def _refresh(self) -> None:
        view, findings, order = self._view, self._view.findings, self._view.order.value
        self._theme = view.session.look.value.theme
        self.grid.selectionModel().reset()  # silently: its lines are about to mean others
        self.model.setRowCount(0)
        self.model.setRowCount(len(view.events))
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
        self.empty.setText("" if not findings else _FILTERED if len(findings.kinds) else _NOTHING)
        self.empty.setVisible(not len(view.events))
        self.grid.setVisible(bool(len(view.events)))
        self._fill()
        self._show_selection()

    def _show_selection(self) -> None:
        if (place := self._view.place()) is None:
            self.grid.clearSelection()
        else:
            self.grid.selectRow(place)

    def _fill(self) -> None:
        findings, theme, events = self._view.findings, self._view.session.look.value.theme, self._view.events
        for place in self.grid.lines_in_view:
            if findings and place < len(events) and not self.model.item(place):
                event = int(events[place])
                texts, sign = zip(line(findings, event), COLUMNS, strict=True), KINDS[findings.kinds[event]]
                items = [_item(text, f"{text}. {column.meaning}") for text, column in texts]
                items[0].setIcon(_icon(sign.shape, sign.colour(theme)))
                if findings.false[event]:
                    items[1].setForeground(QColor(WRONG.colour(theme)))
                for column, item in enumerate(items):
                    self.model.setItem(place, column, item)

    def _follow_theme(self) -> None:
        if self._view.session.look.value.theme != self._theme:
            self._refresh()


def _item(text: str, meaning: str) -> QStandardItem:
    item = QStandardItem(text)
    item.setToolTip(tooltip(meaning))
    item.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    return item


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
