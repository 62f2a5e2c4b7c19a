"""Error and latent disagreement against the horizon. A click moves the playhead."""

from collections.abc import Callable, Sequence

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import Theme
from gsviewer.inspection.views.paths.charts import Chart
from gsviewer.inspection.views.paths.display import Contender
from gsviewer.inspection.views.paths.view import PathsView
from gsviewer.ui.views.paths.curves import CurvePlot

Charting = Callable[[Sequence[Contender], int | None, Theme], Chart]


class HorizonPlot(CurvePlot):
    def __init__(
        self, view: PathsView, inspector: Inspector, title: str, meaning: str, charting: Charting
    ) -> None:
        super().__init__(inspector, title, f"{meaning} Click to go to a cut.")
        self._view, self._charting = view, charting
        inspector.session.frame.changed.connect(self._follow_frame)
        inspector.playback.playing.changed.connect(self.refresh)

    def chart(self, theme: Theme) -> Chart:
        if not (contenders := self._view.contenders):
            return Chart("", empty=self._view.summary())
        return self._charting(contenders, self._view.session.selection.value.group, theme)

    def marker(self) -> float | None:
        comparison = self._view.comparison
        return self._view.session.frame.value - comparison.at if comparison else None

    def clicked(self, x: float, y: float) -> None:
        if (comparison := self._view.comparison) and (horizon := self.nearest(x)) is not None:
            self.inspector.playback.playing.set(False)
            self.inspector.playback.seek(comparison.at + horizon)

    def _follow_frame(self) -> None:
        """Fast playing needs the cores more than the marker does."""
        playback = self.inspector.playback
        if not playback.playing.value or playback.rate.value <= 4:
            self.refresh()
