"""File > Export: everything that can be written from the view as it stands, in one list."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QListWidget,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from gsviewer.inspection.exporting.encoding import MOVIES
from gsviewer.inspection.exporting.files import data_exports
from gsviewer.inspection.exporting.pictures import PARTS, SIDES, Shot, picture_exports, usual_size
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.views.offers import Export
from gsviewer.ui.files import Files
from gsviewer.ui.plot_files import plot_exports
from gsviewer.ui.views.panels import Panels


class ExportDialog(QDialog):
    def __init__(self, window: QWidget, inspector: Inspector, panels: Panels, files: Files) -> None:
        super().__init__(window)
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._files = files
        self._inspector = inspector
        self._catalogue: Callable[[Shot], list[Export]] = lambda shot: [
            *picture_exports(inspector, shot),
            *plot_exports(panels),
            *data_exports(inspector),
        ]
        self._offered = [(export.title, export.suffix) for export in self._catalogue(Shot())]
        self.choices = QListWidget()
        self.choices.setAccessibleName("What to export")
        self.choices.addItems(
            [f"{title}  ({suffix[1:].upper() or 'PLY frames'})" for title, suffix in self._offered]
        )
        self.sides = [QSpinBox(minimum=SIDES[0], maximum=SIDES[-1], suffix=" px") for _ in range(2)]
        self.parts = QComboBox()
        for name, meaning in PARTS.items():
            self.parts.addItem(meaning, name)
        self.rate = QSpinBox(minimum=0, maximum=50, suffix=" /s")
        self.rate.setSpecialValueText("As it plays")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("&Save…", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout()
        for title, control in zip(
            ("&Width", "&Height", "Sh&ow", "&Rate"), (*self.sides, self.parts, self.rate), strict=True
        ):
            form.addRow(title, control)
        (side := QVBoxLayout()).addLayout(form, 1)
        side.addWidget(buttons)
        row = QHBoxLayout(self)
        row.setSpacing(16)
        row.addWidget(self.choices, 1)
        row.addLayout(side)
        self._usual: tuple[int, ...] = (SIDES[0], SIDES[0])
        self.choices.currentRowChanged.connect(self._show_choice)
        self.choices.setCurrentRow(0)
        self.choices.itemDoubleClicked.connect(self.accept)
        self.accepted.connect(self._ask_for_a_name)
        self.resize(720, 440)

    def _show_choice(self, row: int) -> None:
        suffix = self._offered[row][1]
        if self._size == self._usual:  # a size that the user has typed stays
            self._usual = usual_size(self._inspector, suffix)
            for control, side in zip(self.sides, self._usual, strict=True):
                control.setValue(side)
        for each in (*self.sides, self.parts):
            each.setEnabled(suffix in (".png", *MOVIES))
        self.rate.setEnabled(suffix in MOVIES)

    @property
    def _size(self) -> tuple[int, int]:
        return self.sides[0].value(), self.sides[1].value()

    def _ask_for_a_name(self) -> None:
        chosen, catalogue = self._offered[self.choices.currentRow()], self._catalogue
        shot = Shot(self._size, self.parts.currentData(), self.rate.value() or None)
        self._files.ask_to_write(
            *chosen, lambda: next((it for it in catalogue(shot) if (it.title, it.suffix) == chosen), None)
        )
