"""`gsviewer desktop`."""

import sys
from typing import Annotated

from typer import Option

from gsjepa.errors import InputError


def desktop(remove: Annotated[bool, Option("--remove", help="Take them away again.")] = False) -> None:
    """Add gsviewer to your Linux desktop's menu, with its icon and file types."""
    from gsviewer.desktop.entry import install, uninstall

    if sys.platform in ("darwin", "win32"):
        raise InputError("Desktop entries are for Linux. On this system, start gsviewer from a terminal.")
    for path in uninstall() if remove else install():
        print(f"{'Removed' if remove else 'Wrote'} {path}")
