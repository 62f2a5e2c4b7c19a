"""The widgets of the Paths view."""

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.views.paths.view import PathsView
from gsviewer.ui.views.panels import Panels
from gsviewer.ui.views.paths.choosers import ForecastChoosers
from gsviewer.ui.views.paths.route import RouteTrack


def paths_panels(view: PathsView, inspector: Inspector) -> Panels:
    return Panels(controls=ForecastChoosers(inspector.session), track=RouteTrack(inspector.session))
