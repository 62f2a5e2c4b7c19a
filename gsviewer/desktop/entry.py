"""Installs the files of this folder for one user, where freedesktop.org's specifications look for them."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from gsjepa.atomic import atomic_write

_FOLDERS = {
    "gsviewer.desktop": "applications",
    "gsviewer.xml": "mime/packages",
    "gsviewer.svg": "icons/hicolor/scalable/apps",
}


def install() -> list[Path]:
    """The entry names this Python, so it works from an environment that is not on the PATH."""
    command = f"Exec={_quoted(sys.executable)} -P -m gsviewer "
    for path in _places():
        text = Path(__file__).with_name(path.name).read_text("utf-8")
        with atomic_write(path) as temporary:
            temporary.write_text(text.replace("Exec=gsviewer ", command), "utf-8")
    _refresh()
    return _places()


def uninstall() -> list[Path]:
    present = [path for path in _places() if path.exists()]
    for path in present:
        path.unlink()
    _refresh()
    return present


def _data_home() -> Path:
    chosen = Path(os.environ.get("XDG_DATA_HOME", ""))
    return chosen if chosen.is_absolute() else Path.home() / ".local/share"


def _places() -> list[Path]:
    return [_data_home() / folder / name for name, folder in _FOLDERS.items()]


def _refresh() -> None:
    for tool, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if shutil.which(tool):
            subprocess.run([tool, _data_home() / folder], capture_output=True)
    with suppress(OSError):  # desktops look for new icons when this folder's time changes
        os.utime(_data_home() / "icons/hicolor")


def _quoted(argument: str) -> str:
    """As an `Exec` line wants it: quoted as an argument, then escaped as a string."""
    return '"' + re.sub(r'["`$\\]', r"\\\g<0>", argument).replace("\\", "\\\\").replace("%", "%%") + '"'
