"""The column beside the viewports: the view's summary and tables, and the selection."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gsviewer.inspection.inspector import Inspector
from gsviewer.ui.menus import Menus
from gsviewer.ui.styling import label, tooltip
from gsviewer.ui.table import TablePanel

_READABLE = 4  # changes a second; painting tables any faster only slows the playing


class Sidebar(QScrollArea):
    def __init__(self, inspector: Inspector, menus: Menus) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._inspector = inspector
        self.summary = label(wrap=True)
        self.tables: list[TablePanel] = []
        self.selection = SelectionPanel(inspector, menus)
        self.setWidget(content := QWidget())
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 36)
        self._tables = QVBoxLayout()
        column = QVBoxLayout(content)
        column.setContentsMargins(12, 10, 12, 8)
        column.setSpacing(12)
        column.addWidget(self.summary)
        column.addLayout(self._tables)
        column.addWidget(self.selection)
        column.addStretch(1)
        self._later = QTimer(self, singleShot=True, interval=1000 // _READABLE)
        self._later.timeout.connect(self._refresh)
        inspector.view_changed.connect(self._refresh)
        for signal in (inspector.session.frame.changed, inspector.playback.playing.changed):
            signal.connect(self._follow_frame)
        self._refresh()

    def _follow_frame(self) -> None:
        playback = self._inspector.playback
        if not playback.playing.value or playback.rate.value <= _READABLE:
            self._refresh()
        elif not self._later.isActive():
            self._later.start()

    def _refresh(self) -> None:
        self._later.stop()
        if self.parent() and self.isHidden():  # the view has a sidebar of its own
            return
        view, opened = self._inspector.view.value, self._inspector.session.opened.value
        tables = view.tables() if opened else ()
        self.summary.setText(view.summary() if opened else "No scene is open yet.")
        self.summary.setToolTip(tooltip(view.summary_meaning))
        self.summary.setVisible(bool(self.summary.text()))
        self.selection.setVisible(opened is not None)
        while len(self.tables) < len(tables):
            self.tables.append(TablePanel(self._inspector))
            self._tables.addWidget(self.tables[-1])
        for index, panel in enumerate(self.tables):
            panel.setVisible(index < len(tables))
        for panel, table in zip(self.tables, tables, strict=False):
            panel.show_table(table)


class SelectionPanel(QWidget):
    def __init__(self, inspector: Inspector, menus: Menus) -> None:
        super().__init__()
        self._inspector = inspector
        self._hint = label("Click a Gaussian, or a group in the table.", "faint", wrap=True)
        self._lines: list[tuple[QLabel, QLabel]] = []
        self.form = QFormLayout()
        self.form.setVerticalSpacing(1)
        self.form.setHorizontalSpacing(10)
        buttons = QHBoxLayout()
        buttons.setSpacing(4)
        for action in (menus.hide, menus.isolate, menus.show_all):
            button = QToolButton()
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.setDefaultAction(action)
            buttons.addWidget(button)
        buttons.addStretch()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        column.addWidget(label("Selection", "heading"))
        column.addWidget(self._hint)
        column.addLayout(self.form)
        column.addLayout(buttons)
        inspector.stage.facts.changed.connect(self._refresh)

    def _refresh(self) -> None:
        facts = self._inspector.stage.facts.value
        self._hint.setVisible(not facts)
        while len(self._lines) > len(facts):
            self._lines.pop()
            self.form.removeRow(len(self._lines))
        while len(self._lines) < len(facts):
            value = label(wrap=True)
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._lines.append((label(role="faint"), value))
            self.form.addRow(*self._lines[-1])
        for fact, (name, value) in zip(facts, self._lines, strict=True):
            name.setText(fact.name)
            value.setText(fact.text)
            value.setToolTip(tooltip(fact.meaning))
