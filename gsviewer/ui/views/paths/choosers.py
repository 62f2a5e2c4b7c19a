"""The row that chooses the model, the context frame and the route."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QSpinBox, QWidget

from gsjepa.forecast.routes import format_partition
from gsjepa.model import bundled_models
from gsviewer.inspection.session import Session
from gsviewer.ui.controls import Chooser, button
from gsviewer.ui.styling import label, tooltip

_ROUTES = ("1+1", "2+2", "2+4", "4+4", "2+2+4", "1+1+1+1", "1+1+1+1+1+1+1+1")
_FROM_FILE = ""  # the entry that is no model's name


class ForecastChoosers(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._forecasting = forecasting = session.forecasting
        self._route_problem = ""
        self.model = Chooser(
            "Model", "The model that forecasts: a checkpoint or a baseline.", self._choose_model, 14
        )
        self.context = QSpinBox()
        self.context.setKeyboardTracking(False)
        self.context.setAccessibleName("Context frame")
        self.context.setMinimumWidth(64)
        self.context.setToolTip(tooltip("The last frame that the model sees."))
        self.context.valueChanged.connect(lambda at: forecasting.request.update(at=at))
        self.route = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.route.setAccessibleName("Route")
        self.route.setToolTip(
            tooltip("The composed forecast's steps, in frames. Choose one, or type such as 2+2+4.")
        )
        self.route.addItems(_ROUTES)
        self.route.setCompleter(None)  # type: ignore[arg-type]
        self.route.activated.connect(self._choose_route)
        if editor := self.route.lineEdit():
            editor.editingFinished.connect(self._choose_route)
        self.retry = button("Retry", "Forecast again", forecasting.retry)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 2, 0, 2)
        for control in (self.model, self.context, self.route):
            row.addWidget(label(control.accessibleName(), "faint"))
            row.addWidget(control)
            row.addSpacing(10)
        row.addWidget(self.retry)
        row.addStretch()
        for signal in (forecasting.request.changed, session.opened.changed):
            signal.connect(self._show_request)
        forecasting.outcome.changed.connect(self._show_outcome)
        self._show_request()

    def _choose_model(self, name: str) -> None:
        if name != _FROM_FILE:
            self._forecasting.choose_model(name)
            return
        self._show_request()
        dialog = QFileDialog(self, "Open a checkpoint", "", "Checkpoints (*.safetensors);;All files (*)")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(self._forecasting.choose_model)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _choose_route(self) -> None:
        notice = self._session.notice
        if notice.value and notice.value.text == self._route_problem:
            notice.set(None)
        self._route_problem = self._forecasting.choose_route(self.route.currentText())
        if self._route_problem:
            self._session.complain(self._route_problem)

    def _show_request(self) -> None:
        request = self._forecasting.request.value
        names = {
            name: "/".join(Path(name).parts[-2:]) for name in (*bundled_models(), *self._forecasting.models)
        }
        self.model.offer(names | {_FROM_FILE: "From a file…"}, request.model.name)
        with QSignalBlocker(self.context):
            self.context.setMaximum(max(self._session.length - 1, 0))
            self.context.setValue(request.at)
        self.route.setEditText(format_partition(request.partition) if self._session.length else "")
        self.setEnabled(bool(self._session.length))
        self._show_outcome()

    def _show_outcome(self) -> None:
        outcome = self._forecasting.outcome.value
        self.retry.setVisible(bool(outcome and outcome.problem))
