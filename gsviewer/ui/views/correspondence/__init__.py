"""The widgets of the Correspondence view."""

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.views.correspondence.controls import Controls
from gsviewer.ui.views.correspondence.flight import Flight
from gsviewer.ui.views.correspondence.lineage import LineagePanel
from gsviewer.ui.views.correspondence.sidebar import Sidebar
from gsviewer.ui.views.correspondence.track import CensusTrack
from gsviewer.ui.views.panels import Panels


def correspondence_panels(view: CorrespondenceView, inspector: Inspector) -> Panels:
    sidebar, lineage = Sidebar(view, inspector), LineagePanel(view, inspector)
    view.selecting.fly = Flight(inspector.session, sidebar).to
    return Panels(
        sidebar=sidebar,
        below=lineage,
        controls=Controls(view),
        track=CensusTrack(view, sidebar),
    )
