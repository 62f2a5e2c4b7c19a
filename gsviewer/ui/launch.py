"""Opens the window, and runs Qt's event loop if nobody else does."""

import atexit
import builtins
import logging
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import TracebackType

from PySide6.QtCore import QEventLoop, QThread, QTimer
from PySide6.QtWidgets import QApplication

from gsjepa.errors import InputError
from gsviewer.inspection.choices import Options
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.memory import short_collections
from gsviewer.inspection.palette import THEMES
from gsviewer.inspection.preferences import recall
from gsviewer.ui.ipython import hand_over_event_loop
from gsviewer.ui.styling import APPLICATION, system_theme
from gsviewer.ui.window import Window

_SWITCH_INTERVAL = 0.0005  # seconds; Qt takes the GIL back for every call into Python

_open_windows: set[Window] = set()  # under somebody else's event loop, nothing else keeps them alive
_while_open = ExitStack()


def open_window(options: Options, files: Sequence[str] | None = None) -> Window:
    """Shows a window, whose scene then opens in the background.

    With `files` it starts on the start screen and opens those, as if they had been dropped on it.
    """
    if threading.current_thread() is not threading.main_thread():
        raise InputError("Qt opens windows only on the main thread; call gsviewer.show from there.")
    for binding in ("PyQt5", "PyQt6", "PySide2"):  # two copies of Qt cannot share a process's events
        if (core := sys.modules.get(f"{binding}.QtCore")) and core.QCoreApplication.instance():
            raise InputError(
                f"This Python runs {binding}, and gsviewer needs PySide6; start it with QT_API=pyside6."
            )
    if QApplication.instance() is None:
        QApplication([APPLICATION]).setStyle("Fusion")
        QApplication.setDesktopFileName(APPLICATION)
    inspector, remembered = Inspector(options), recall("window", "theme")
    if not options.theme:
        inspector.session.look.update(theme=THEMES.get(str(remembered)) or system_theme())
    window = Window(inspector)
    if not _open_windows:
        _while_open.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_INTERVAL)
    _open_windows.add(window)
    window.closed.connect(lambda: _forget(window))
    window.show()
    if files is None:
        QTimer.singleShot(0, window, inspector.start)
    elif files:
        window.files.open(list(files))
    else:
        window.show_start(True)
    return window


def run_window(options: Options, block: bool | None = None, files: Sequence[str] | None = None) -> Window:
    """Returns when the window has closed; at once if `block` is false, or None under another event loop.

    While it blocks, options that cannot be met close the window and raise `InputError`.
    """
    window = open_window(options, files)
    if not block and (hand_over_event_loop() or block is False or QThread.currentThread().loopLevel()):
        window.inspector.refused.connect(window.inspector.session.complain)
        return window
    problems: list[str] = []
    window.inspector.refused.connect(problems.append)
    window.inspector.refused.connect(lambda: QTimer.singleShot(0, window, window.close))
    loop = QEventLoop()
    window.closed.connect(loop.quit)
    with own_event_loop():
        loop.exec()
    if problems:
        raise InputError(problems[0])
    return window


@contextmanager
def own_event_loop() -> Iterator[None]:
    """Ctrl+C, which Qt would ignore, ends the program, and errors in widgets reach the window's dialog."""

    def log(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        logging.getLogger("gsviewer").error("Unexpected error", exc_info=(kind, error, trace))

    hook, sys.excepthook = sys.excepthook, log
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with short_collections(), _plain_imports():
            yield
    finally:
        sys.excepthook = hook
        if handler is not None:
            signal.signal(signal.SIGINT, handler)


@contextmanager
def _plain_imports() -> Iterator[None]:
    """PySide reads and keeps the source of every module imported after it, for `from __feature__ import`."""
    hook = builtins.__import__
    builtins.__import__ = getattr(builtins, "__orig_import__", hook)
    try:
        yield
    finally:
        builtins.__import__ = hook


@atexit.register
def _stop_work() -> None:
    """Python may end under an open window. A worker inside torch would abort it, and a child outlive it."""
    for window in _open_windows:
        window.inspector.close()


def _forget(window: Window) -> None:
    _open_windows.discard(window)
    if not _open_windows:
        _while_open.close()
