"""Opens the window, and runs Qt's event loop if nobody else does."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import QEventLoop, QThread, QTimer
from PySide6.QtWidgets import QApplication

from gsjepa.errors import InputError
from gsviewer.inspection.choices import Options
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import THEMES
from gsviewer.inspection.preferences import recall
from gsviewer.ui.styling import APPLICATION, system_theme
from gsviewer.ui.window import Window

_SWITCH_INTERVAL = 0.0005  # seconds; Qt takes the GIL back for every call into Python

_open_windows: set[Window] = set()  # under somebody else's event loop, nothing else keeps them alive


def open_window(options: Options) -> Window:
    """Shows a window, whose scene then opens in the background."""
    if QApplication.instance() is None:
        QApplication([APPLICATION]).setStyle("Fusion")
    remembered = recall("window", "theme")
    theme = options.theme or (remembered if remembered in list(THEMES) else system_theme().name)
    window = Window(Inspector(replace(options, theme=theme)))
    _open_windows.add(window)
    window.closed.connect(lambda: _open_windows.discard(window))
    window.show()
    QTimer.singleShot(0, window, window.inspector.start)
    return window


def run_window(options: Options, block: bool | None = None) -> Window:
    """Returns when the window has closed; with `block` false, or None inside an event loop, at once.

    While it blocks, options that cannot be met close the window and raise `InputError`.
    """
    window = open_window(options)
    if not (QThread.currentThread().loopLevel() == 0 if block is None else block):
        window.inspector.refused.connect(window.inspector.session.complain)
        return window
    problems: list[str] = []
    window.inspector.refused.connect(problems.append)
    window.inspector.refused.connect(lambda: QTimer.singleShot(0, window, window.close))
    loop = QEventLoop()
    window.closed.connect(loop.quit)
    with responsive():
        loop.exec()
    if problems:
        raise InputError(problems[0])
    return window


@contextmanager
def responsive() -> Iterator[None]:
    """Workers give way to the GUI thread quickly, and Ctrl+C, which Qt would ignore, ends the program."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    in_main = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL) if in_main else None
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        if handler is not None:
            signal.signal(signal.SIGINT, handler)
