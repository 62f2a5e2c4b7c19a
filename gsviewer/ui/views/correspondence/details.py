"""The selection: where its mass went or came from, and the cost that decided it."""

from dataclasses import replace

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QHBoxLayout, QTableView, QVBoxLayout, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.views.correspondence import tables
from gsviewer.inspection.views.correspondence.listing import COLUMNS
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.controls import button
from gsviewer.ui.styling import label, tooltip
from gsviewer.ui.table import TablePanel

_HINT = "Click an event, a marker or any Gaussian. N and P step through the events."


class Details(QWidget):
    def __init__(self, view: CorrespondenceView, inspector: Inspector) -> None:
        super().__init__()
        self._view = view
        self.hint = label(_HINT, "faint", wrap=True)
        self.flow = TablePanel(inspector, most=3)
        self.flow.grid.selectionModel().currentRowChanged.connect(self._choose_edge)
        self.flow.setToolTip(tooltip(f"{COLUMNS[1].meaning} {COLUMNS[3].meaning}"))
        self.cost = label(role="faint", meaning=tables.COST, wrap=True)
        self.back = button("Back", "Select nothing, and return to the overview (Esc)", view.deselect)
        self.previous = button("Previous", "The event before this one in the list (P)", lambda: view.step(-1))
        self.next = button("Next event", "The next event of the list (N)", lambda: view.step(1))
        buttons = QHBoxLayout()
        buttons.setSpacing(4)
        buttons.addWidget(self.previous)
        buttons.addWidget(self.next)
        buttons.addStretch()
        buttons.addWidget(self.back)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(5)
        for widget in (self.hint, self.flow, self.cost):
            column.addWidget(widget)
        column.addLayout(buttons)
        for signal in (view.relisted, view.selecting.focus.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        findings, focus = self._view.findings, self._view.selecting.focus.value
        self.hint.setVisible(bool(findings) and not focus)
        for widget in (self.flow, self.cost, self.back):
            widget.setVisible(bool(focus))
        for step in (self.previous, self.next):
            step.setEnabled(bool(len(self._view.events)))
        if not (findings and focus):
            return
        table, grid = tables.flow_table(findings, focus), self.flow.grid
        self.flow.show_table(replace(table, title=tables.headline(findings, focus)))
        grid.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.cost.setText(tables.cost_text(findings, focus, 0))

    def _choose_edge(self, index: QModelIndex) -> None:
        findings, focus, model = self._view.findings, self._view.selecting.focus.value, self.flow.model
        if findings and focus and index.isValid():
            line = model.table.rows.index(model.rows[index.row()])
            self.cost.setText(tables.cost_text(findings, focus, line))
