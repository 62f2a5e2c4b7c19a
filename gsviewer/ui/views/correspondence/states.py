"""Chooses the two states: frames, forecasts or files, or else a case of the stress test."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QWidget

from gsjepa.io import SUFFIXES
from gsviewer.inspection.views.correspondence.choices import CONDITIONS, FILE, FRAME, STATES, Stress
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.controls import Chooser
from gsviewer.ui.styling import label
from gsviewer.ui.views.correspondence.inputs import Number

_SIDES = {"source": "From", "target": "To"}
_MEANING = "A recorded frame, a file, or a forecast by the model and route of the Paths view."
_OWN_FILE = "chosen"  # the entry of the file in use


class StateChoosers(QWidget):
    def __init__(self, view: CorrespondenceView) -> None:
        super().__init__()
        self._session, self._pursuit = view.session, view.pursuit
        self.kinds = {
            side: Chooser(name, _MEANING, partial(self._choose, side), 5) for side, name in _SIDES.items()
        }
        self.frames = {
            side: Number(
                f"{name} frame", "Frames count from 0.", partial(self._choose_frame, side), step=1, decimals=0
            )
            for side, name in _SIDES.items()
        }
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(4)
        for side, name in _SIDES.items():
            for widget in (label(name, "faint"), self.kinds[side], self.frames[side]):
                row.addWidget(widget)
            row.addSpacing(6)
        for state in (self._pursuit.pairing, self._session.frame, self._session.opened):
            state.changed.connect(self._refresh)
        self._refresh()

    def _choose(self, side: str, kind: str) -> None:
        if kind not in (FILE, _OWN_FILE):
            self._pursuit.pairing.update(**{side: kind})
        elif kind == FILE:
            self._refresh()
            files = f"Scenes ({' '.join(f'*{end}' for end in SUFFIXES)});;All files (*)"
            dialog = QFileDialog(self, "Choose a state to match", "", files)
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
            dialog.fileSelected.connect(lambda path: self._pursuit.pairing.update(**{side: Path(path)}))
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

    def _choose_frame(self, side: str, frame: float) -> None:
        self._pursuit.choose_frame(int(frame), target=side == "target")

    def _refresh(self) -> None:
        pairing, frame = self._pursuit.pairing.value, self._session.frame.value
        for side, chooser in self.kinds.items():
            choice = getattr(pairing, side)
            own = {_OWN_FILE: choice.name} if isinstance(choice, Path) else {}
            titles = STATES | {FRAME: "Truth"} if pairing.forecast else STATES
            chooser.setMinimumContentsLength(5 if choice == FRAME else 13)
            chooser.offer(own | titles, _OWN_FILE if own else choice)
            self.frames[side].setVisible(
                choice == FRAME and not pairing.forecast and self._session.length > 1
            )
            later = pairing.gap if side == "target" and pairing.recorded else 0
            self.frames[side].display(frame + later, (0, max(self._session.length - 1, 0)))


class StressChoosers(QWidget):
    def __init__(self, view: CorrespondenceView) -> None:
        super().__init__()
        self._stress = stress = view.pursuit.stress
        self.condition = Chooser(
            "Condition", "What happens to the Gaussians.", lambda name: stress.update(condition=name)
        )
        self.numbers = {
            "severity": Number(
                "Severity", "The share of the Gaussians in events.", lambda it: stress.update(severity=it)
            ),
            "dropout": Number(
                "Id dropout",
                "The share of ids that is hidden.",
                lambda it: stress.update(dropout=it),
                step=0.1,
            ),
            "seed": Number(
                "Seed", "Draws another scene.", lambda it: stress.update(seed=int(it)), (0, 99), 1, 0
            ),
        }
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(4)
        row.addWidget(self.condition)
        for number in self.numbers.values():
            row.addWidget(label(number.accessibleName(), "faint"))
            row.addWidget(number)
        stress.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        stress = self._stress.value or Stress()
        self.condition.offer({name: name.capitalize() for name in CONDITIONS}, stress.condition)
        for name, number in self.numbers.items():
            number.display(getattr(stress, name))
