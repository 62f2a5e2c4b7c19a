"""File > Export: everything that can be written from the view as it stands, in one list."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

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

from gsjepa.errors import InputError
from gsviewer.inspection.exporting.encoding import MOVIES
from gsviewer.inspection.exporting.files import data_exports
from gsviewer.inspection.exporting.pictures import PARTS, SIDES, Shot, picture_exports, usual_size
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.views.offers import Export
from gsviewer.ui.files import Files
from gsviewer.ui.plot_files import plot_exports
from gsviewer.ui.views.panels import Panels


@dataclass(frozen=True)
class Choice:
    title: str = ""
    suffix: str = ""
    size: tuple[int, int] | None = None  # if the user has typed one
    parts: str = ""
    rate: int = 0


class ExportDialog(QDialog):
    def __init__(
        self, window: QWidget, inspector: Inspector, panels: Panels, files: Files, last: Observable[Choice]
    ) -> None:
        """It starts from `last`, and leaves its own choice there."""
        super().__init__(window)
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._files = files
        self._inspector = inspector
        self._panels, self._last = panels, last
        self._suffixes: dict[str, list[str]] = {}  # by title
        for export in _catalogue(inspector, panels, Shot()):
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
        self._show_choice(last.value)
        self.choices.itemDoubleClicked.connect(self.accept)
        self.accepted.connect(self._ask_for_a_name)
        self.resize(720, 440)

    def _show_choice(self, choice: Choice) -> None:
        titles = list(self._suffixes)
        self.choices.setCurrentRow(titles.index(choice.title) if choice.title in titles else 0)
        for box, value in ((self.format, choice.suffix), (self.parts, choice.parts)):
            box.setCurrentIndex(max(box.findData(value), 0))
        for control, side in zip(self.sides, choice.size or (), strict=False):
            control.setValue(side)
        self.rate.setValue(choice.rate)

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
        title, suffix = self.choices.currentItem().text(), self.format.currentData()
        size = None if self._size == self._usual else self._size
        self._last.set(Choice(title, suffix, size, self.parts.currentData(), self.rate.value()))
        self._files.ask_to_write(title, suffix, partial(_export, self._inspector, self._panels, self._last))


def _catalogue(inspector: Inspector, panels: Panels, shot: Shot) -> list[Export]:
    return [*picture_exports(inspector, shot), *plot_exports(panels), *data_exports(inspector)]


def _export(inspector: Inspector, panels: Panels, last: Observable[Choice], path: Path) -> Export:
    """A name that ends in another format on offer asks for that format."""
    choice, typed = last.value, path.suffix.lower()
    titles = [it.title for it in _catalogue(inspector, panels, Shot()) if typed and it.suffix == typed]
    if choice.title in titles:
        choice = replace(choice, suffix=typed)
    elif titles:
        last.update(title=titles[0], suffix=typed)
        if len(titles) > 1:
            raise InputError(
                f"{choice.title} cannot be a {typed} file. Export again, and choose {' or '.join(titles)}."
            )
        choice = last.value
    last.set(choice)
    shot = Shot(choice.size or usual_size(inspector, choice.suffix), choice.parts, choice.rate or None)
    for export in _catalogue(inspector, panels, shot):
        if (export.title, export.suffix) == (choice.title, choice.suffix):
            return export
    raise InputError("The view has changed. Export it again.")
