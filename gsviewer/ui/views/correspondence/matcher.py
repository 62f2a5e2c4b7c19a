"""The matcher's method and numbers. Each change matches again."""

from dataclasses import asdict
from functools import partial

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QWidget

from gsviewer.inspection.views.correspondence.choices import METHODS
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.controls import Chooser, button
from gsviewer.ui.styling import label
from gsviewer.ui.views.correspondence.inputs import Number, Switch

_PRESETS = {"default": "Default", "paper": "Paper"}
_WEIGHTS = ("position", "covariance", "color", "opacity", "features", "group")
_NUMBERS = {  # the title, the meaning, the least value and the step of each
    "entropy": ("Entropy", "Higher spreads mass over more partners.", 0.001, 0.05),
    "dustbin_cost": ("Dustbin", "The cost of staying unmatched. Lower gives more births and deaths.", 0, 0.5),
    **{
        term: (term.capitalize(), f"The weight of {term} in the cost (eq. 60).", 0, 0.25) for term in _WEIGHTS
    },
}
_MOST = 999


class MatcherPanel(QWidget):
    def __init__(self, view: CorrespondenceView) -> None:
        super().__init__()
        self._view, self._matcher = view, view.pursuit.matcher
        self.method = Switch(
            {name: (name, meaning) for name, meaning in METHODS.items()},
            lambda method: self._matcher.update(method=method),
        )
        self.preset = Chooser(
            "Preset",
            "Default measures noise and motion, and recognises splits and merges. Paper is appendix D.4.1.",
            lambda preset: self._matcher.update(preset=preset, changes=()),
        )
        self.reset = button("Reset", "Back to the preset's numbers", lambda: self._matcher.update(changes=()))
        self.numbers = {
            name: Number(title, meaning, partial(self._change, name), (least, _MOST), step, 3 if least else 2)
            for name, (title, meaning, least, step) in _NUMBERS.items()
        }
        top = QHBoxLayout()
        top.addWidget(self.method)
        top.addStretch()
        top.addWidget(self.preset)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(5)
        grid.addLayout(top, 0, 0, 1, 4)
        grid.addWidget(label("Weights", "heading"), 2, 0, 1, 3)
        grid.addWidget(self.reset, 2, 3)
        for place, number in enumerate(self.numbers.values()):
            line, column = 1 + place // 2 + (place > 1), 2 * (place % 2)
            number.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.00000"))
            grid.addWidget(label(number.accessibleName(), "faint"), line, column)
            grid.addWidget(number, line, column + 1)
        grid.setHorizontalSpacing(9)
        grid.setRowStretch(grid.rowCount(), 1)
        for signal in (self._matcher.changed, view.relisted):
            signal.connect(self._refresh)

    def showEvent(self, event: QEvent) -> None:
        self._refresh()

    def _change(self, name: str, value: float) -> None:
        self._matcher.update(
            changes=tuple(sorted((dict(self._matcher.value.changes) | {name: value}).items()))
        )

    def _refresh(self) -> None:
        matcher = self._matcher.value
        self.method.display(matcher.method)
        self.preset.offer(_PRESETS, matcher.preset)
        self.reset.setEnabled(bool(matcher.changes))
        if self._view.session.opened.value:  # so torch has loaded
            values = asdict(matcher.settings())
            for name, number in self.numbers.items():
                number.display((values | values["weights"])[name])
                number.setEnabled(matcher.method != "index")
