"""Inputs that show a number or one choice of a few, and report only what the user does."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDoubleSpinBox, QHBoxLayout, QToolButton, QWidget

from gsviewer.ui.controls import button
from gsviewer.ui.styling import tooltip


class Number(QDoubleSpinBox):
    def __init__(
        self,
        name: str,
        meaning: str,
        chosen: Callable[[float], None],
        span: tuple[float, float] = (0, 1),
        step: float = 0.05,
        decimals: int = 2,
    ) -> None:
        super().__init__(decimals=decimals, minimum=span[0], maximum=span[1], singleStep=step)
        self.setAccessibleName(name)
        self.setToolTip(tooltip(meaning))
        self.setKeyboardTracking(False)
        self.valueChanged.connect(chosen)

    def display(self, value: float, span: tuple[float, float] | None = None) -> None:
        with QSignalBlocker(self):
            if span:
                self.setRange(*span)
            if value != self.value():  # or it would undo what is being typed
                self.setValue(value)


class Switch(QWidget):
    """A row of buttons, one of which is down."""

    def __init__(self, choices: Mapping[str, tuple[str, str]], chosen: Callable[[str], None]) -> None:
        """`choices` gives the title and the meaning of each value."""
        super().__init__()
        self.buttons: dict[str, QToolButton] = {}
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        for value, (title, meaning) in choices.items():
            made = self.buttons[value] = button(title, tooltip(meaning), partial(chosen, value))
            made.setCheckable(True)
            made.setAutoExclusive(True)
            row.addWidget(made, alignment=Qt.AlignmentFlag.AlignVCenter)

    def display(self, value: str) -> None:
        self.buttons[value].setChecked(True)
        for own, made in self.buttons.items():  # Tab stops at this one, and the arrows move on from it
            made.setFocusPolicy(Qt.FocusPolicy.TabFocus if own == value else Qt.FocusPolicy.NoFocus)
