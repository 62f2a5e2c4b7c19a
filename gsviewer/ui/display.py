"""Whether a window can open at all. Qt aborts the process when it cannot, so a child process finds out."""

import os
import subprocess
import sys

_PATIENCE = 15  # seconds; a dead forwarded display never answers

_PROBE = """
import os
from PySide6.QtCore import QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QGuiApplication

def leave_without_a_core_dump(kind, context, text):
    if kind == QtMsgType.QtFatalMsg:
        os._exit(1)

qInstallMessageHandler(leave_without_a_core_dump)
QGuiApplication([])
os._exit(0)
"""


def why_no_display() -> str | None:
    """None when a window can open."""
    if sys.platform in ("darwin", "win32") or _has_application():
        return None
    display = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")
    if not display and not os.environ.get("QT_QPA_PLATFORM"):
        return "There is no display"
    try:
        # -P: a script in the current folder must not be imported in place of Qt.
        subprocess.run(
            [sys.executable, "-P", "-c", _PROBE], capture_output=True, timeout=_PATIENCE, check=True
        )
    except subprocess.SubprocessError:
        if display:
            return f"There is no usable display ({display} does not answer, or Qt lacks a system library)"
        return "There is no display"
    return None


def _has_application() -> bool:
    core = sys.modules.get("PySide6.QtCore")
    return core is not None and core.QCoreApplication.instance() is not None
