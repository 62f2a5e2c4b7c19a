"""`gsviewer start`, which the desktop entry runs."""

from typing import Annotated

from typer import Argument

from gsjepa.errors import InputError


def start(
    files: Annotated[list[str] | None, Argument(help="A scene or a saved view.", show_default=False)] = None,
) -> None:
    """Open the start screen. Files that cannot be read are reported in the window, which stays open."""
    from gsviewer.inspection.choices import Options
    from gsviewer.inspection.memory import share_one_heap
    from gsviewer.ui.display import why_no_display

    if why := why_no_display():
        raise InputError(f"{why}. Write a picture with `gsviewer render`.")
    from gsviewer.ui.launch import run_window

    share_one_heap()
    run_window(Options(), files=files or [])
