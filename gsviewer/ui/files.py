"""The dialogs that open and save, and the writing that follows them in the background."""

import mimetypes
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from gsjepa.errors import InputError
from gsjepa.io import SUFFIXES
from gsviewer.inspection.choices import Notice
from gsviewer.inspection.exporting.files import view_export, write
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.jobs import CANCELLED
from gsviewer.inspection.lane import Lane
from gsviewer.inspection.preferences import remember_file
from gsviewer.inspection.saved_view import SUFFIX, SceneMoved
from gsviewer.inspection.views.offers import Export

Mode = QFileDialog.FileMode


class Files:
    def __init__(self, window: QWidget, inspector: Inspector) -> None:
        self._window = window
        self._inspector = inspector
        self._lanes: list[Lane] = []
        self._written: Path | None = None  # the last file, whose folder the next dialog starts in
        inspector.locate = self._ask_where
        inspector.file_opened.connect(self._remember)

    def ask_to_open(self, mode: Mode, view: Path | None = None) -> None:
        """With `view`, the choice is that saved view's scene."""
        opened = self._inspector.session.opened.value
        near = view or (opened.path if opened else None)
        dialog = QFileDialog(self._window, "Open a scene", _folder_of(near), fileMode=mode)
        if mode != Mode.Directory:
            patterns = " ".join(f"*{case(end)}" for end in (*SUFFIXES, SUFFIX) for case in (str, str.upper))
            dialog.setNameFilters([f"Scenes and saved views ({patterns} meta.json)", "All files (*)"])
            dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        dialog.filesSelected.connect(lambda paths: self.open([*paths, view] if view else paths))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def open(self, paths: list[str | Path]) -> None:
        """Several are the frames of one scene, in the order of their numbers."""
        self._inspector.open(paths[0] if len(paths) == 1 else set(paths))

    def ask_to_save_view(self) -> None:
        if self._inspector.session.opened.value:
            self.ask_to_write("", SUFFIX, lambda _: view_export(self._inspector))

    def ask_to_write(self, title: str, suffix: str, export: Callable[[Path], Export]) -> None:
        """`export` is called once there is a name, and may refuse it with an `InputError`."""
        opened = self._inspector.session.opened.value
        assert opened
        near = self._written or opened.path
        name = re.sub(r"\W+", "-", f"{Path(opened.scene.name).stem} {title.lower()}").strip("-")
        dialog = QFileDialog(self._window, f"Save {title.lower() or 'the view'}", _folder_of(near))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.setNameFilter(f"{suffix[1:].upper()} (*{suffix})" if suffix else "A new folder (*)")
        dialog.selectFile(name + suffix)
        dialog.fileSelected.connect(lambda path: self._write_chosen(export, Path(path)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _write_chosen(self, export_to: Callable[[Path], Export], path: Path) -> None:
        try:
            export = export_to(path)
            self.write(export, _with_suffix(path, export))
        except InputError as error:
            self._inspector.session.complain(f"{path} was not written. {error}")

    def write(self, export: Export, path: Path) -> None:
        session = self._inspector.session
        opened = session.opened.value
        assert opened

        def done(_: object) -> None:
            self._written = path
            session.notice.set(Notice(f"Wrote {path}"))
            if export.suffix == SUFFIX:
                self._remember(path)

        def failed(problem: str) -> None:
            session.complain(f"Cancelled; {path} was not written." if problem == CANCELLED else problem)

        def start() -> None:
            if session.opened.value is not opened:
                return failed(CANCELLED)
            try:
                ready = replace(export, write=export.capture()) if export.capture else export
            except InputError as error:
                return failed(str(error))
            self._idle_lane().submit(
                partial(write, ready, opened, path), done, failed, f"Writing {path.name}"
            )

        if export.prepare:
            export.prepare()
            session.jobs.when_idle(start)
        else:
            start()

    def _remember(self, path: Path) -> None:
        self._idle_lane().send(partial(remember_file, path))

    def _idle_lane(self) -> Lane:
        """So that a second file never pushes the first aside."""
        if all(lane.busy for lane in self._lanes):
            self._lanes.append(self._inspector.session.jobs.lane("write"))
        return next(lane for lane in self._lanes if not lane.busy)

    def asks_before_leaving(self) -> bool:
        """Whether a file is still being written. The answer then closes the window, or does not."""
        if writing := any(lane.activity for lane in self._lanes):
            words = "A file is still being written. Quitting now discards it."
            self._ask("Quit", words, {"&Quit Anyway": self._window.close}, harmless=False)
        return writing

    def _ask_where(self, moved: SceneMoved) -> None:
        words = f"{moved.view.name} shows a scene that is no longer at\n{moved.scene}\n\nWhere is it now?"
        modes = [("Locate &Files…", Mode.ExistingFiles), ("Locate F&older…", Mode.Directory)]
        if moved.scene.suffix.lower() not in (*SUFFIXES, ".json"):  # it was a folder
            modes.reverse()
        answers = {title: partial(self.ask_to_open, mode, moved.view) for title, mode in modes}
        self._ask("Locate the scene", words, answers, harmless=True)

    def _ask(
        self, title: str, words: str, answers: Mapping[str, Callable[[], object]], *, harmless: bool
    ) -> None:
        """Enter gives the first answer if it is `harmless`, and else cancels."""
        box = QMessageBox(self._window, text=words, textFormat=Qt.TextFormat.PlainText)
        box.setWindowTitle(title)
        buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
        for button, act in zip(buttons, answers.values(), strict=True):
            button.clicked.connect(lambda _=False, act=act: act())
        cancel = box.addButton(QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(buttons[0] if harmless else cancel)
        box.finished.connect(box.deleteLater)
        box.open()


def _with_suffix(path: Path, export: Export) -> Path:
    """The end of "run-0.5" is part of a name, but that of "figure.jpg" asks for a format."""
    if path.suffix.lower() == export.suffix or not export.suffix:
        return path
    if (mimetypes.guess_type(path)[0] or "").startswith(("image/", "video/", "application/pdf")):
        raise InputError(f"{export.title} cannot be a {path.suffix} file. End its name in {export.suffix}.")
    if (named := path.with_name(path.name + export.suffix)).exists():
        raise InputError(f"{named} exists. To replace it, give its whole name.")
    return named


def _folder_of(path: Path | None) -> str:
    """Given no folder, Qt would start wherever any program's dialog was last."""
    return str(path.parent if path else Path.cwd())
