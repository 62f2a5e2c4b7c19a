"""The views, in the order of their tabs. Each is a `View` in a module or package of its own."""

from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.inspection.views.paths.view import PathsView
from gsviewer.inspection.views.scene import SceneView
from gsviewer.inspection.views.view import View

VIEWS: tuple[type[View], ...] = (
    SceneView,
    PathsView,
    CorrespondenceView,
)

FORECAST_VIEW = PathsView.name
"""Where a sequence opens."""

PLAIN_VIEW = SceneView.name
"""Where a scene opens that cannot be forecast."""
