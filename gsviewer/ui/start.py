"""The start screen: demos, recent files, and the ways to open one's own."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.preferences import recent_files
from gsviewer.inspection.saved_view import DEMOS
from gsviewer.ui.styling import icon, label, spread_palette, tooltip

_COLUMN = 400


class StartScreen(QScrollArea):
    def __init__(self, inspector: Inspector, actions: list[QAction]) -> None:
        """`actions` become buttons under the title."""
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._inspector = inspector
        self._actions = actions
        self._files: list[Path] | None = None
        self.demos: list[Card] = []
        self.recent: list[Card] = []

    def rebuild(self) -> None:
        """Just before each showing, so that it costs nothing at start-up and its files are current."""
        if (files := recent_files()) == self._files:
            return
        self._files, open_ = files, self._inspector.open
        page = QWidget()
        self.demos = [Card(demo.title, demo.meaning, partial(open_, demo)) for demo in DEMOS.values()]
        self.recent = [Card(path.name, str(path.parent), partial(open_, path), brief=True) for path in files]
        grid = QGridLayout(page)
        grid.setHorizontalSpacing(32)
        grid.setVerticalSpacing(18)
        grid.addLayout(self._heading(), 1, 1, 1, 2)
        none = label("Scenes and saved views that you open are listed here.", "faint", wrap=True)
        columns: dict[str, list[QWidget]] = {"Demos": [*self.demos], "Recent": [*self.recent] or [none]}
        for place, (title, cards) in enumerate(columns.items(), 1):
            column = QVBoxLayout()
            column.setSpacing(6)
            for widget in (label(title, "heading"), *cards):
                widget.setFixedWidth(_COLUMN)
                column.addWidget(widget)
            column.addStretch()
            grid.addLayout(column, 2, place)
        for edge in (0, 3):
            grid.setColumnStretch(edge, 1)
            grid.setRowStretch(edge, 1 + edge // 3)
        spread_palette(page, self.window())
        self.setWidget(page)

    def _heading(self) -> QHBoxLayout:
        (logo := label()).setPixmap(icon().pixmap(QSize(64, 64), self.devicePixelRatioF()))
        words = QVBoxLayout()
        words.setSpacing(2)
        words.addWidget(label("gsviewer", "title"))
        words.addWidget(label("Drop a file or a folder of frames here.", "faint"))
        row = QHBoxLayout()
        row.setSpacing(10)
        row.addWidget(logo)
        row.addLayout(words, 1)
        for action in self._actions:
            made = QPushButton(action.iconText(), autoDefault=True)
            made.setToolTip(action.shortcut().toString())
            made.clicked.connect(action.trigger)
            row.addWidget(made)
        return row


class Card(QPushButton):
    """A button with a title and a second line, neither of which is read as markup."""

    def __init__(
        self, title: str, meaning: str, pressed: Callable[[], object], *, brief: bool = False
    ) -> None:
        """With `brief`, the second line is shortened and does not wrap."""
        super().__init__(autoDefault=True)
        self.setAccessibleName(title)
        self.setToolTip(tooltip(meaning))
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: pressed())
        self._lines = QVBoxLayout(self)
        self._lines.setContentsMargins(12, 6, 12, 6)
        self._lines.setSpacing(1)
        self._lines.addWidget(label(self._shortened(title), "heading"))
        self._lines.addWidget(label(self._shortened(meaning) if brief else meaning, "faint", wrap=not brief))

    def _shortened(self, text: str) -> str:
        return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _COLUMN - 24)

    def sizeHint(self) -> QSize:
        wrapped = self._lines.totalHeightForWidth(_COLUMN)
        return QSize(_COLUMN, max(wrapped, self._lines.totalMinimumSize().height()))
