"""The row that chooses the models, the context frame and the route."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QSpinBox, QWidget

from gsjepa.forecast.route_sets import HELD_OUT, TRAINED, evenly
from gsjepa.forecast.routes import format_partition
from gsjepa.model import bundled_models
from gsviewer.inspection.views.paths.view import PathsView
from gsviewer.ui.controls import Chooser, button
from gsviewer.ui.styling import label, tooltip
from gsviewer.ui.views.paths.switches import DisplaySwitches

# Entries that are no model's name: no path holds a null.
_NONE, _FILE, _RUN = "", "\0file", "\0run"
_WIDEST = 30  # characters


class RouteBox(QComboBox):
    def __init__(self) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self._refused = False

    def refuse(self) -> None:
        """Stays ready for another try."""
        self._refused = True
        if self.hasFocus() and (editor := self.lineEdit()):
            editor.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._refused = False
        super().keyPressEvent(event)
        if self._refused:
            event.accept()  # or the window would hand the keys back to the viewports


class ForecastChoosers(QWidget):
    def __init__(self, view: PathsView) -> None:
        super().__init__()
        self._session = session = view.session
        self._forecasting = forecasting = session.forecasting
        self._route_problem = ""
        self._route_shown: object = None
        meaning = "The model that forecasts: a checkpoint, a baseline or a training run, which is followed."
        self.model = Chooser("Model", meaning, partial(self._choose, forecasting.choose_model), 8)
        meaning = "A second model, to show beside the first on the same route."
        self.rival = Chooser("against", meaning, partial(self._choose, forecasting.choose_rival), 8)
        self.context = QSpinBox()
        self.context.setKeyboardTracking(False)
        self.context.setAccessibleName("Context")
        self.context.setMinimumWidth(54)
        self.context.setToolTip(tooltip("The last frame that the model sees."))
        self.context.valueChanged.connect(lambda at: forecasting.request.update(at=at))
        self.route = RouteBox()
        self.route.setAccessibleName("Route")
        self.route.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.route.setMinimumContentsLength(7)
        self.route.setMaxVisibleItems(20)
        self.route.setToolTip(
            tooltip("The composed forecast's steps, in frames. Choose a preset, or type such as 2+2+4.")
        )
        self.route.setCompleter(None)  # type: ignore[arg-type]
        self.route.activated.connect(self._choose_preset)
        if editor := self.route.lineEdit():
            editor.editingFinished.connect(lambda: self._choose_route(self.route.currentText()))
        self.retry = button("Retry", "Forecast again", forecasting.retry)
        self.switches = DisplaySwitches(view)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 2, 0, 2)
        row.setSpacing(5)
        for control in (self.model, self.rival, self.context, self.route):
            row.addWidget(label(control.accessibleName(), "faint"))
            row.addWidget(control, 0 if control is self.context else 10)
            control.setMaximumWidth(_WIDEST * self.fontMetrics().averageCharWidth())
            row.addSpacing(5)
        row.addWidget(self.retry)
        row.addStretch(1)
        row.addWidget(self.switches)
        for signal in (forecasting.request.changed, session.opened.changed):
            signal.connect(self._show_request)
        forecasting.outcome.changed.connect(self._show_outcome)
        self._show_request()

    def _choose(self, choose: Callable[[str | None], None], name: str) -> None:
        if name not in (_FILE, _RUN):
            if name or choose == self._forecasting.choose_rival:
                choose(name or None)
            return
        self._show_request()
        if name == _FILE:
            dialog = QFileDialog(self, "Open a checkpoint", "", "Checkpoints (*.safetensors);;All files (*)")
        else:
            dialog = QFileDialog(self, "Follow a training run")
        dialog.setFileMode(
            QFileDialog.FileMode.ExistingFile if name == _FILE else QFileDialog.FileMode.Directory
        )
        dialog.fileSelected.connect(choose)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _choose_preset(self, index: int) -> None:
        self._choose_route(self.route.itemData(index))

    def _choose_route(self, text: str) -> None:
        if self.route.findText(text) >= 0:  # the title of a preset that is being chosen
            return
        notice = self._session.notice
        if notice.value and notice.value.text == self._route_problem:
            notice.set(None)
        self._route_problem = self._forecasting.choose_route(text)
        self._show_route()
        if self._route_problem:
            self._session.complain(self._route_problem)
            self.route.refuse()

    def _show_request(self) -> None:
        request = self._forecasting.request.value
        names = {name: name for name in bundled_models()}
        models = self._forecasting.models
        titles = Counter(model.title for model in models.values())
        names |= {name: name if titles[it.title] > 1 else it.title for name, it in models.items()}
        names |= {_FILE: "A checkpoint…", _RUN: "A training run…"}
        saved = {_NONE: "saved files"} if request.saved else {}
        self.model.offer(saved | names, _NONE if saved else request.model.name)
        self.rival.offer({_NONE: "none"} | names, request.rival.name if request.rival else _NONE)
        for control in (self.context, self.route):
            control.setEnabled(not saved)
        self.setEnabled(bool(self._session.length))
        self._show_outcome()
        # A new checkpoint of a run must not undo what is being typed.
        if (route := (request.at, request.partition, self._session.length)) != self._route_shown:
            self._route_shown = route
            self._show_route()

    def _show_route(self) -> None:
        request = self._forecasting.request.value
        with QSignalBlocker(self.context):
            self.context.setMaximum(max(self._session.length - 1, 0))
            self.context.setValue(request.at)
        self._offer_presets(max(sum(request.partition), 1))
        self.route.setEditText(format_partition(request.partition) if self._session.length else "")
        if editor := self.route.lineEdit():
            editor.setCursorPosition(0)  # a long route shows its start

    def _offer_presets(self, horizon: int) -> None:
        routes = {"All ones": evenly(horizon, horizon), "Halves": evenly(horizon, 2)}
        for kind, family in (("trained", TRAINED), ("held out", HELD_OUT)):
            routes |= {f"{format_partition(route)}   (paper, {kind})": route for route in family}
        for index, (title, route) in enumerate(routes.items()):
            if index == self.route.count():
                self.route.addItem(title)
                self.route.view().setMinimumWidth(self.route.view().sizeHintForColumn(0) + 24)
            self.route.setItemData(index, format_partition(route))

    def _show_outcome(self) -> None:
        outcome = self._forecasting.outcome.value
        self.retry.setVisible(bool(outcome and outcome.problem))
