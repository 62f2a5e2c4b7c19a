"""What the window says about itself: the status bar, and the notice above the viewports."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QSizePolicy, QStatusBar

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.session import Session
from gsviewer.ui.controls import Chooser, button
from gsviewer.ui.styling import label, tooltip

_STEERING = "Drag to orbit · right-drag to pan · scroll to zoom · click to select"
_PATIENCE = 150  # ms of work before its progress is worth a flicker


class StatusBar(QStatusBar):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__(sizeGripEnabled=False)
        self._inspector = inspector
        self.task = label(role="faint")
        self.task.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.task.setIndent(8)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMaximumWidth(140)
        self.cancel = button("Cancel", "Stop this work (Esc)", inspector.session.jobs.cancel)
        self.renderer = label(role="faint")
        self.renderer.setContentsMargins(8, 0, 8, 0)
        self.cameras = Chooser(
            "Dataset camera",
            "Look through a camera that the scene was trained on (C, Shift+C).",
            lambda index: inspector.navigation.look_through(int(index)),
            18,
        )
        self.cameras.setPlaceholderText("Dataset cameras")
        self.cameras.hide()
        self._hint = _STEERING
        self._offered: tuple[object, ...] = ()
        self.addWidget(self.task, 1)
        for widget in (self.bar, self.cancel, self.cameras, self.renderer):
            self.addPermanentWidget(widget)
        self.setFixedHeight(self.fontMetrics().height() + 16)
        self._delay = QTimer(self, singleShot=True, interval=_PATIENCE)
        self._delay.timeout.connect(self._show_work)
        inspector.session.jobs.changed.connect(self._follow_work)
        for signal in (inspector.session.opened.changed, inspector.session.dataset_camera.changed):
            signal.connect(self._show_cameras)
        inspector.stage.exposure.changed.connect(self._show_renderer)
        self._show_work()

    def describe_viewports(self, shown: bool) -> None:
        self._hint = _STEERING * shown
        self.renderer.setVisible(shown)
        self._show_work()

    def _follow_work(self) -> None:
        if self.bar.isVisibleTo(self):
            self._show_work()
        elif not self._inspector.session.jobs.activity:
            self._delay.stop()
        elif not self._delay.isActive():
            self._delay.start()

    def _show_work(self) -> None:
        activity = self._inspector.session.jobs.activity
        self.bar.setVisible(activity is not None)
        self.cancel.setVisible(bool(self._inspector.session.jobs.cancellable))
        if activity:
            self.task.setText(f"{activity.task[:1].upper()}{activity.task[1:]}…")
            self.bar.setRange(0, activity.total)
            self.bar.setUpdatesEnabled(False)  # or it would paint now, with all else that is half changed
            self.bar.setValue(activity.done)
            self.bar.setUpdatesEnabled(True)
        else:
            self.task.setText(self._hint)
            self.bar.setRange(0, 1)  # an indefinite bar keeps animating

    def _show_cameras(self) -> None:
        session = self._inspector.session
        cameras = session.opened.value.cameras if session.opened.value else ()
        chosen = session.dataset_camera.value
        if cameras is not self._offered:
            self._offered = cameras
            self.cameras.clear()
        names = {str(index): camera.name for index, camera in enumerate(cameras)}
        self.cameras.offer(names, str(cameras.index(chosen)) if chosen and chosen in cameras else "")
        self.cameras.setVisible(bool(cameras))

    def _show_renderer(self) -> None:
        exposure = self._inspector.stage.exposure.value
        if not exposure or not exposure.renderer:
            self.renderer.clear()
            return
        draft = " (draft)" if exposure.draft else ""
        self.renderer.setText(
            f"{exposure.count:,} Gaussians{draft} · {exposure.renderer} · {1000 * exposure.seconds:.0f} ms"
        )
        meaning = "The Gaussians drawn, the renderer in use and the time of a frame, over all viewports."
        self.renderer.setToolTip(tooltip(f"{meaning} {exposure.note}"))


class NoticeBar(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.setVisible(False)
        self._session = session
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        dismiss = button("Dismiss", "Close this message (Esc)", lambda: session.notice.set(None))
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 5, 8, 5)
        row.addWidget(self.text, 1)
        row.addWidget(dismiss)
        session.notice.changed.connect(self._refresh)

    def _refresh(self) -> None:
        notice = self._session.notice.value
        self.setVisible(notice is not None)
        if notice:
            self.text.setText(notice.text)
            self.setProperty("problem", notice.problem)
            self.style().polish(self)
