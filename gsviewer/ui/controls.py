"""Small inputs that mirror a piece of state, and report only what the user does."""

import math
from collections.abc import Callable, Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QComboBox, QSlider, QStyle, QStyleOptionComboBox, QStylePainter, QToolButton

from gsviewer.ui.styling import tooltip


def button(text: str, meaning: str, pressed: Callable[[], object]) -> QToolButton:
    """A click does not take the keys from the viewports."""
    made = QToolButton()
    made.setText(text)
    made.setToolTip(meaning)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: pressed())
    return made


class Chooser(QComboBox):
    def __init__(self, name: str, meaning: str, chosen: Callable[[str], None], characters: int = 0) -> None:
        """With `characters` its width is fixed, so that long names cannot push the window wider."""
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._meaning, self._offered = meaning, list[tuple[str, str]]()
        policy = QComboBox.SizeAdjustPolicy
        self.setSizeAdjustPolicy(
            policy.AdjustToMinimumContentsLengthWithIcon if characters else policy.AdjustToContents
        )
        self.setMinimumContentsLength(characters)
        self.activated.connect(lambda index: chosen(self.itemData(index)))

    def offer(self, titles: Mapping[str, str], current: str) -> None:
        """`titles` says what to show for each value."""
        if (offered := list(titles.items())) != self._offered:
            self._offered = offered
            self.clear()
            for value, title in titles.items():
                self.addItem(title, value)
            self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        self.setCurrentIndex(self.findData(current))
        self.setToolTip(tooltip(f"{self._meaning} Now: {self.currentText()}"))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would clip a long title's end, which is where the names of runs differ."""
        self.initStyleOption(option := QStyleOptionComboBox())
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width() - 2
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideMiddle, room
        )
        with (painter := QStylePainter(self)):
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


class FactorSlider(QSlider):
    """A multiplier on a logarithmic scale. A double click puts it back to 1."""

    _STEPS = 40  # to a factor of ten

    def __init__(
        self, name: str, meaning: str, low: float, high: float, moved: Callable[[float], None]
    ) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._meaning = meaning
        self.setRange(self._position(low), self._position(high))
        self.setFixedWidth(84)
        self.valueChanged.connect(lambda position: moved(10 ** (position / self._STEPS)))

    def show_factor(self, factor: float) -> None:
        with QSignalBlocker(self):
            self.setValue(self._position(factor))
        self.setToolTip(tooltip(f"{self._meaning} Now {factor:.2g}x; double-click for 1x."))

    def _position(self, factor: float) -> int:
        return round(self._STEPS * math.log10(factor))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.setValue(0)
