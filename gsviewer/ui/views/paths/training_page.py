"""The curves of the run that is followed, and the button that starts one."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QSizePolicy, QVBoxLayout, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import Theme
from gsviewer.inspection.views.paths.charts import Chart, training_chart
from gsviewer.inspection.views.paths.training import Training
from gsviewer.ui.controls import button
from gsviewer.ui.styling import label, tooltip
from gsviewer.ui.views.paths.curves import CurvePlot

_POLL = 500  # ms
_MEANING = "Train a copy of the model in another process. The forecast follows each new checkpoint."


class TrainingPlot(CurvePlot):
    def __init__(self, training: Training, inspector: Inspector) -> None:
        super().__init__(inspector, "Training", "The run's error on its validation samples, and its loss.")
        self._training = training
        for signal in (training.changed, inspector.session.forecasting.request.changed):
            signal.connect(self.refresh)

    def chart(self, theme: Theme) -> Chart:
        if self._training.records:
            return training_chart(self._training.records, theme)
        if self._training.folder:
            return Chart("", empty="The curves start with the run's first validation.")
        advice = "Fine-tune the model on the frames up to the context, or follow a run from the Model list."
        return Chart("", empty=self._training.obstacle() or advice)


class TrainingPage(QWidget):
    title, meaning = "Training", "Fine-tune the model on this scene, or follow a run."

    def __init__(self, training: Training, inspector: Inspector) -> None:
        super().__init__()
        self._training = training
        self.plot = TrainingPlot(training, inspector)
        self.start = button("Fine-tune on this scene", "", training.start)
        self.stop = button("Stop", "The run is saved, and its best checkpoint stays on show", training.stop)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(120)
        self.words = label(role="faint")
        self.words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        row = QHBoxLayout()
        row.setContentsMargins(8, 0, 8, 2)
        row.setSpacing(8)
        for widget in (self.start, self.stop, self.bar):
            row.addWidget(widget)
        row.addWidget(self.words, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.plot, 1)
        column.addLayout(row)
        self._clock = QTimer(self, interval=_POLL)
        self._clock.timeout.connect(self._poll)
        session = inspector.session
        for signal in (training.changed, session.forecasting.request.changed, session.opened.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _poll(self) -> None:
        self._training.poll()
        self._refresh()

    def _refresh(self) -> None:
        training = self._training
        if not (training.watching or training.records):
            self._clock.stop()
        elif not self._clock.isActive():
            self._clock.start()
        step, steps = training.progress
        self.start.setVisible(not training.running)
        self.start.setEnabled(not training.obstacle())
        self.start.setToolTip(tooltip(training.obstacle() or _MEANING))
        self.stop.setVisible(training.running)
        self.stop.setEnabled(not training.stopping)
        self.bar.setVisible(training.running)
        self.bar.setRange(0, steps)
        self.bar.setValue(step)
        state = "Stopping…" if training.stopping else f"Step {step:,} of {steps:,}" if steps else "Starting…"
        self.words.setText(state if steps or training.running else "")
        self.words.setToolTip(tooltip(f"The run is in {training.folder}" if training.folder else ""))
