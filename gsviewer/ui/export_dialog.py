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
        self._suffixes: dict[str, list[str]] = {}  # by title
        for export in self._catalogue(Shot()):
            self._suffixes.setdefault(export.title, []).append(export.suffix)
        self.choices = QListWidget()
        self.choices.setAccessibleName("What to export")
        self.choices.addItems(list(self._suffixes))
        self.format = QComboBox()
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
        titles = "&Format", "&Width", "&Height", "Sh&ow", "&Rate"
        for title, control in zip(titles, (self.format, *self.sides, self.parts, self.rate), strict=True):
            form.addRow(title, control)
        (side := QVBoxLayout()).addLayout(form, 1)
        side.addWidget(buttons)
        row = QHBoxLayout(self)
        row.setSpacing(16)
        row.addWidget(self.choices, 1)
        row.addLayout(side)
        self._usual: tuple[int, ...] = (SIDES[0], SIDES[0])
        self.choices.currentTextChanged.connect(self._offer_formats)
        self.format.currentIndexChanged.connect(self._show_format)
        self.choices.setCurrentRow(0)
        self.choices.itemDoubleClicked.connect(self.accept)
        self.accepted.connect(self._ask_for_a_name)
        self.resize(720, 440)

    def _offer_formats(self, title: str) -> None:
        self.format.clear()
        for suffix in self._suffixes.get(title, ()):
            self.format.addItem(suffix[1:].upper() or "PLY frames", suffix)

    def _show_format(self) -> None:
        suffix = self.format.currentData()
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
        chosen, catalogue = (self.choices.currentItem().text(), self.format.currentData()), self._catalogue
        shot = Shot(self._size, self.parts.currentData(), self.rate.value() or None)
        self._files.ask_to_write(
            *chosen, lambda: next((it for it in catalogue(shot) if (it.title, it.suffix) == chosen), None)
        )
