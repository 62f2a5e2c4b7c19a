"""Whether a window can open at all. Qt aborts the process when it cannot, so a child process finds out."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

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


def why_no_display(meanwhile: Callable[[], object] = lambda: None) -> str | None:
    """None when a window can open. `meanwhile` is called while the child starts, if one is needed."""
    if sys.platform in ("darwin", "win32") or _has_application():
        return None
    display = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")
    if not display and not os.environ.get("QT_QPA_PLATFORM"):
        return "There is no display"
    command = [sys.executable, "-P", "-c", _PROBE]  # -P: a script in this folder must not stand in for Qt
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as probe:
        try:
            meanwhile()
            with suppress(subprocess.TimeoutExpired):
                if probe.wait(_PATIENCE) == 0:
                    return None
        finally:
            probe.kill()
    if display:
        return f"There is no usable display ({display} does not answer, or Qt lacks a system library)"
    return "There is no display"


def _has_application() -> bool:
    core = sys.modules.get("PySide6.QtCore")
    return core is not None and core.QCoreApplication.instance() is not None
