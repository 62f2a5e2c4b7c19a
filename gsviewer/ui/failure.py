"""An unexpected error becomes a dialog with details to copy, and the window lives on."""

import logging
import platform
import traceback
from importlib.metadata import version

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from gsviewer.ui.styling import label

_MOST_LINES = 2000


class Failures(QObject):
    """Shows the errors of gsviewer's log, from any thread, in one dialog."""

    _logged = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.dialog: FailureDialog | None = None
        self._window = window
        self._seen: set[str] = set()  # a fault in painting would otherwise come back without end
        self._logged.connect(self._show, Qt.ConnectionType.QueuedConnection)
        logging.getLogger("gsviewer").addFilter(self._notice)

    def stop(self) -> None:
        logging.getLogger("gsviewer").removeFilter(self._notice)

    def _notice(self, record: logging.LogRecord) -> bool:
        if record.exc_info:
            self._logged.emit("".join(traceback.format_exception(*record.exc_info)))
        return True

    def _show(self, details: str) -> None:
        if details not in self._seen and self._window.isVisible():
            self._seen.add(details)
            self.dialog = self.dialog or FailureDialog(self._window)
            self.dialog.details.appendPlainText(details)
            self.dialog.show()


class FailureDialog(QDialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Unexpected error")
        self.details = QPlainTextEdit(readOnly=True, maximumBlockCount=_MOST_LINES)
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.details.setPlainText(
            f"gsviewer {version('gsviewer')}, Python {platform.python_version()}, {platform.platform()}\n"
        )
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy = buttons.addButton("&Copy Details", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy.clicked.connect(lambda: QGuiApplication.clipboard().setText(self.details.toPlainText()))
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.addWidget(label("Something went wrong that gsviewer did not expect.", "heading"))
        column.addWidget(label("You can go on working. If you report it, please include these details."))
        column.addWidget(self.details)
        column.addWidget(buttons)
        self.resize(760, 420)
