"""The faults in `Options` that can be found at once, before a window opens or torch loads."""

import glob
import os
from dataclasses import replace
from pathlib import Path

from gsjepa.errors import InputError
from gsjepa.forecast.routes import checked_partition
from gsjepa.io.faults import reading
from gsviewer.inspection.choices import Options
from gsviewer.inspection.palette import THEMES
from gsviewer.inspection.views import VIEWS
from gsviewer.rendering import RENDERERS, STYLES, UP_AXES


def checked_options(options: Options) -> Options:
    for name, value, choices in (
        ("view", options.view, [view.name for view in VIEWS]),
        ("style", options.style, STYLES),
        ("renderer", options.renderer, RENDERERS),
        ("up axis", options.up, UP_AXES),
        ("theme", options.theme, THEMES),
    ):
        if value is not None and value not in choices:
            raise InputError(f"There is no {name} named {value!r}; choose from {', '.join(choices)}.")
    if isinstance(options.scene, str | Path) and not glob.has_magic(str(options.scene)):
        with reading(path := Path(os.path.expanduser(options.scene))):  # noqa: PTH111 - it raises on "~draft.ply"
            path.stat()
    if options.partition is None:
        return options
    return replace(options, partition=checked_partition(options.partition))
