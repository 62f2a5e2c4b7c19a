"""The shortcut sheet, read off the menus so that it cannot fall behind them."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QHBoxLayout,
    QMainWindow,
    QMenu,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from gsviewer.ui.styling import label

Section = tuple[str, list[tuple[str, str]]]

_LINES = 27  # in a column, so that the sheet fits a screen of 768 lines
_MOUSE: Section = (
    "Mouse",
    [
        ("Orbit", "Drag"),
        ("Pan", "Right or Shift drag"),
        ("Zoom", "Wheel or pinch"),
        ("Select", "Click"),
        ("Centre on a point", "Double-click"),
    ],
)
_FOCUS: Section = (
    "Focus",
    [
        ("Next, previous control", "Tab, Shift+Tab"),
        ("Open a menu", "Alt+letter"),
        ("In a table or a plot", "Arrows, Enter"),
        ("Sort a table", "Menu key"),
    ],
)


class ShortcutSheet(QDialog):
    def __init__(self, window: QMainWindow, menus: list[QMenu]) -> None:
        super().__init__(window)
        self.setWindowTitle("Keys and mouse")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.sections = [
            *((menu.menuAction().iconText(), list(_keys(menu))) for menu in menus),
            _MOUSE,
            _FOCUS,
        ]
        columns = QHBoxLayout(page := QWidget())
        columns.setContentsMargins(18, 8, 18, 14)
        columns.setSpacing(32)
        lines = _LINES
        for title, entries in filter(lambda section: section[1], self.sections):
            if lines + len(entries) >= _LINES:
                columns.addLayout(form := QFormLayout(horizontalSpacing=14, verticalSpacing=2))
                lines = 0
            (heading := label(title, "heading")).setContentsMargins(0, 10, 0, 2)
            form.addRow(heading)
            actions, keys = zip(*entries, strict=True)
            form.addRow(label("\n".join(actions)), label("\n".join(keys), "faint"))
            lines += len(entries) + 1
        (scroll := QScrollArea(widgetResizable=True)).setWidget(page)
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        (frame := QVBoxLayout(self)).addWidget(scroll)
        frame.setContentsMargins(0, 0, 0, 0)
        page.ensurePolished()
        self.resize((page.sizeHint() * 1.02).boundedTo(self.screen().availableSize() * 0.95))


def _keys(menu: QMenu, prefix: str = "") -> Iterator[tuple[str, str]]:
    for action in menu.actions():
        if isinstance(inner := action.menu(), QMenu):
            yield from _keys(inner, f"{action.iconText()} ")
        elif key := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
            yield prefix + action.text().replace("&", "").rstrip("…"), key
