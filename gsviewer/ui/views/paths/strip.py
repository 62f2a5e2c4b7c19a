"""The two sets of plots under the viewports."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHBoxLayout, QTabWidget, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.views.paths.charts import error_chart, latent_chart
from gsviewer.inspection.views.paths.view import PathsView
from gsviewer.ui.styling import tooltip
from gsviewer.ui.views.paths.horizon_plots import HorizonPlot
from gsviewer.ui.views.paths.sweep_plots import HeatMapPlot, SequencePlot
from gsviewer.ui.views.paths.training_page import TrainingPage

_SHEET = """
QTabWidget::pane {{ border: none; }}
QTabBar::tab {{
    color: {faint}; background: transparent; padding: 3px 10px; border-bottom: 2px solid transparent;
}}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QTabBar::tab:hover {{ color: {text}; }}
"""
_ERROR = "Mean distance from forecast centres to the true ones at each cut, in scene units."
_LATENT = (
    "Distance between the two routes' latent states at each cut: cosine, and Huber for Gaussians (eq. 15)."
)


class PlotStrip(QWidget):
    def __init__(self, view: PathsView, inspector: Inspector) -> None:
        super().__init__()
        self._view, self._inspector = view, inspector
        self.errors = HorizonPlot(view, inspector, "Error against horizon", _ERROR, error_chart)
        self.latents = HorizonPlot(view, inspector, "Latent disagreement", _LATENT, latent_chart)
        self.routes, self.sequence = HeatMapPlot(view, inspector), SequencePlot(view, inspector)
        self.training = TrainingPage(view.training, inspector)
        self.left, self.right = QTabWidget(), QTabWidget()
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 0, 0)
        for tabs, pages in (
            (self.left, (self.errors, self.latents)),
            (self.right, (self.routes, self.sequence)),
        ):
            tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            tabs.tabBar().setDrawBase(False)
            row.addWidget(tabs, 1)
            for page in pages:
                tabs.setTabToolTip(tabs.addTab(page, page.title), tooltip(page.meaning))
        self.right.setTabToolTip(self.right.addTab(self.training, "Training"), "Follow a run, or fine-tune")
        self._run: object = None
        for signal in (inspector.view_changed, view.training.changed):
            signal.connect(self._refresh)
        view.session.look.changed.connect(self._show_theme)
        self._show_theme()

    def sizeHint(self) -> QSize:
        return QSize(600, 12 * self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(240, 10 * self.fontMetrics().height())

    def setVisible(self, visible: bool) -> None:
        super().setVisible(visible and self._view.display.value.plots)

    def _refresh(self) -> None:
        view = self._view
        self.setVisible(self._inspector.view.value is view)
        if contenders := view.contenders:
            self.left.setTabVisible(1, any(it.step.latent_distances for it in contenders))
        self.right.setVisible(not view.session.forecasting.request.value.saved)
        if (run := view.training.folder) != self._run:
            self._run = run
            if run:
                self.right.setCurrentWidget(self.training)

    def _show_theme(self) -> None:
        if (sheet := _SHEET.format(**vars(self._view.session.look.value.theme))) != self.styleSheet():
            self.setStyleSheet(sheet)
