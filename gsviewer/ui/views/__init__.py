"""The widgets that belong to one view. A view that needs only viewports and tables has none."""

from collections.abc import Callable
from typing import Any

from gsviewer.inspection.inspector import Inspector
from gsviewer.ui.views.correspondence import correspondence_panels
from gsviewer.ui.views.panels import Panels
from gsviewer.ui.views.paths import paths_panels

PANELS: dict[str, Callable[[Any, Inspector], Panels]] = {
    "paths": paths_panels,
    "correspondence": correspondence_panels,
}
"""By the view's name. Each is called with that view when the window is built."""
