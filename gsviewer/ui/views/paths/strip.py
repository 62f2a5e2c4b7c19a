"""The two sets of plots under the viewports. Folded, only their names are left."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QStackedWidget, QTabBar, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.views.paths.charts import error_chart, latent_chart
from gsviewer.inspection.views.paths.view import PathsView
from gsviewer.ui.controls import button
from gsviewer.ui.styling import tooltip
from gsviewer.ui.views.paths.horizon_plots import HorizonPlot
from gsviewer.ui.views.paths.sweep_plots import HeatMapPlot, SequencePlot
from gsviewer.ui.views.paths.training_page import TrainingPage

_TALL_SCREEN = 900  # on a shorter one, open plots would leave the pictures under half of the window
_LINES = 13  # its height when open
_ERROR = "Mean distance from forecast centres to the true ones at each cut, in scene units."
_LATENT = "Distance between the two routes' latent states at each cut (eq. 15)."


class PlotStrip(QWidget):
    def __init__(self, view: PathsView, inspector: Inspector) -> None:
        super().__init__()
        self.setObjectName("plots")
        self._view = view
        self.errors = HorizonPlot(view, inspector, "Error against horizon", _ERROR, error_chart)
        self.latents = HorizonPlot(view, inspector, "Latent disagreement", _LATENT, latent_chart)
        self.routes, self.sequence = HeatMapPlot(view, inspector), SequencePlot(view, inspector)
        self.training = TrainingPage(view.training, inspector)
        self.left, self._left_pages = self._tabs(self.errors, self.latents)
        self.right, self._right_pages = self._tabs(self.routes, self.sequence, self.training)
        self.fold = button("", "Show or hide the plots (P)", view.switch_plots)
        self.fold.setObjectName("fold")
        corner = QHBoxLayout()
        corner.addWidget(self.right, 1)
        corner.addWidget(self.fold, 0, Qt.AlignmentFlag.AlignRight)
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(4, 0, 0, 0)
        grid.setVerticalSpacing(0)
        grid.addWidget(self.left, 0, 0)
        grid.addLayout(corner, 0, 1)
        for column, pages in enumerate((self._left_pages, self._right_pages)):
            grid.addWidget(pages, 1, column)
            grid.setColumnStretch(column, 1)
        self._run: object = None
        if self.screen().availableSize().height() >= _TALL_SCREEN and not view.session.opened.value:
            view.display.update(plots=True)
        for signal in (view.changed, view.training.changed):
            signal.connect(self._refresh)
        self._refresh()

    def sizeHint(self) -> QSize:
        return QSize(240, self.minimumHeight())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _tabs(
        self, *pages: HorizonPlot | HeatMapPlot | SequencePlot | TrainingPage
    ) -> tuple[QTabBar, QStackedWidget]:
        tabs, stack = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), QStackedWidget()
        tabs.setElideMode(Qt.TextElideMode.ElideRight)
        tabs.setAccessibleName("Plots")
        tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for page in pages:
            tabs.setTabToolTip(tabs.addTab(page.title), tooltip(page.meaning))
            stack.addWidget(page)
        tabs.currentChanged.connect(stack.setCurrentIndex)
        tabs.tabBarClicked.connect(lambda: self._view.display.update(plots=True))
        return tabs, stack

    def _refresh(self) -> None:
        view = self._view
        if (run := view.training.folder) != self._run:
            self._run = run
            if run:
                self.right.setCurrentIndex(self._right_pages.indexOf(self.training))
                view.display.update(plots=True)
        opened, has_model = view.display.value.plots, not view.session.forecasting.request.value.saved
        if contenders := view.contenders:
            latent = any(it.step.latent_distances for it in contenders)
            if latent != self.left.isTabVisible(place := self._left_pages.indexOf(self.latents)):
                self.left.setTabVisible(place, latent)
        self.right.setVisible(has_model)
        self._grid.setColumnStretch(1, has_model)
        self._left_pages.setVisible(opened)
        self._right_pages.setVisible(opened and has_model)
        self.fold.setText("Hide plots" if opened else "Show plots")
        if opened != self.left.property("unfolded"):
            for tabs in (self.left, self.right):
                tabs.setProperty("unfolded", opened)
                tabs.style().polish(tabs)  # a style sheet reads properties only then
                tabs.update()
            height = _LINES * self.fontMetrics().height() if opened else self.fontMetrics().height() + 12
            self.setMinimumHeight(height)
            self.setMaximumHeight(self.screen().size().height() if opened else height)
