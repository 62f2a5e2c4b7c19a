"""The faults in `Options` that can be found at once, before a window opens or torch loads."""

import glob
import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from gsjepa.cli.compare import check_saved
from gsjepa.errors import InputError
from gsjepa.forecast.routes import checked_partition
from gsjepa.io.faults import reading
from gsviewer.inspection.choices import Options
from gsviewer.inspection.palette import THEMES
from gsviewer.inspection.views import FORECAST_VIEW, VIEWS
from gsviewer.inspection.views.paths.display import SIDE, Display
from gsviewer.rendering import RENDERERS, STYLES, UP_AXES


def checked_options(options: Options) -> Options:
    up = f"+{options.up}" if options.up and len(options.up) == 1 else options.up
    options = replace(
        options,
        view=_one_of("view", options.view, [view.name for view in VIEWS]),
        style=_one_of("style", options.style, STYLES),
        renderer=_one_of("renderer", options.renderer, RENDERERS),
        up=_one_of("up axis", up, UP_AXES),
        theme=_one_of("theme", options.theme, THEMES),
    )
    Display(options.layout or SIDE, options.magnify)  # it checks both
    for source in (options.scene, options.direct, options.composed):
        if isinstance(source, str | Path) and not glob.has_magic(str(source)):
            with reading(path := Path(os.path.expanduser(source))):  # noqa: PTH111 - it raises on "~draft.ply"
                path.stat()
    if saved := options.direct is not None or options.composed is not None:
        check_saved(options.model, options.at)
    if saved or options.against is not None:  # so that a fault in them is reported, and not passed over
        options = replace(options, view=options.view or FORECAST_VIEW)
    if options.partition is None:
        return options
    return replace(options, partition=checked_partition(options.partition))


def _one_of(kind: str, name: str | None, names: Collection[str]) -> str | None:
    """In any case, since the window's tabs and boxes capitalise them."""
    if name is not None and str(name).lower() not in names:
        raise InputError(f"There is no {kind} named {name!r}; choose from {', '.join(names)}.")
    return name and name.lower()
