"""The widgets of the Paths view."""

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.views.paths.view import PathsView
from gsviewer.ui.views.panels import Panels
from gsviewer.ui.views.paths.choosers import ForecastChoosers
from gsviewer.ui.views.paths.route import RouteTrack
from gsviewer.ui.views.paths.strip import PlotStrip


def paths_panels(view: PathsView, inspector: Inspector) -> Panels:
    view.sweeps.anticipating = True
    strip = PlotStrip(view, inspector)
    track = RouteTrack(inspector.session)
    return Panels(below=strip, controls=ForecastChoosers(view), track=track)
