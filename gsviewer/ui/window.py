"""The main window: lays the widgets out, and carries results from the workers to the GUI thread."""

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QMainWindow,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import Theme
from gsviewer.ui.canvas import Canvas
from gsviewer.ui.menus import Menus
from gsviewer.ui.sidebar import Sidebar
from gsviewer.ui.status import NoticeBar, StatusBar
from gsviewer.ui.styling import apply_theme
from gsviewer.ui.toolbar import Toolbar
from gsviewer.ui.transport import Transport
from gsviewer.ui.views import PANELS
from gsviewer.ui.views.panels import Panels

_SIZE = QSize(1560, 880)
_FRAME = QSize(4, 36)  # room for the title bar and borders
_OWN_KEYS = {
    QAbstractSlider: (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_End),
    QAbstractButton: (Qt.Key.Key_Space,),
}


class Window(QMainWindow):
    closed = Signal()
    _mail_arrived = Signal()

    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle("gsviewer")
        self.inspector = inspector
        self.menus = Menus(self, inspector)
        self.toolbar = Toolbar(inspector, self.menus.views.actions())
        self.notice = NoticeBar(inspector.session)
        self.canvas = Canvas(inspector)
        self.sidebar = Sidebar(inspector, self.menus)
        self.transport = Transport(inspector)
        self.status = StatusBar(inspector)
        self.panels: dict[str, Panels] = {}  # by view, made when it is first shown
        self._theme: Theme | None = None
        self._warmed = False
        self._lay_out()

        session = inspector.session
        self._mail_arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        session.jobs.wake = self._mail_arrived.emit
        session.look.changed.connect(self._show_theme)
        session.opened.changed.connect(self._show_title)
        session.jobs.changed.connect(self._warm_up_when_idle)
        inspector.view.changed.connect(self._show_panels)
        self._show_panels()
        self.resize(_SIZE.boundedTo(self.screen().availableSize() - _FRAME))
        self.canvas.setFocus()

    def _lay_out(self) -> None:
        self._pictures = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self._pictures.addWidget(self.canvas)
        self._pictures.setCollapsible(0, False)
        self._pictures.setStretchFactor(0, 1)
        across = QSplitter(handleWidth=1)
        across.addWidget(self._pictures)
        self._sidebars = QStackedWidget()
        self._sidebars.addWidget(self.sidebar)
        across.addWidget(self._sidebars)
        across.setCollapsible(0, False)
        across.setStretchFactor(0, 1)
        across.setSizes([1000, self.sidebar.minimumWidth() + 24])
        self.setCentralWidget(centre := QWidget())
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.notice)
        column.addWidget(across, 1)
        column.addWidget(self.transport)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)

    def _deliver(self) -> None:
        self.inspector.session.jobs.deliver()

    def _warm_up_when_idle(self) -> None:
        jobs, stage = self.inspector.session.jobs, self.inspector.stage
        if stage.exposure.value and not (jobs.busy or self._warmed):
            self._warmed = True
            stage.warm_up()

    def _show_panels(self) -> None:
        view = self.inspector.view.value
        if view.name not in self.panels:
            made = self.panels[view.name] = (
                PANELS[view.name](view, self.inspector) if view.name in PANELS else Panels()
            )
            if made.side:
                self.sidebar.panels.addWidget(made.side)
            if made.sidebar:
                self._sidebars.addWidget(made.sidebar)
            if made.below:
                self._pictures.addWidget(made.below)
            if made.controls:
                self.transport.rows.insertWidget(0, made.controls)
            self._theme = None
            self._show_theme()
        for name, panels in self.panels.items():
            for widget in filter(None, (panels.side, panels.below, panels.controls)):
                widget.setVisible(name == view.name)
        self._sidebars.setCurrentWidget(self.panels[view.name].sidebar or self.sidebar)
        self.transport.timeline.track = self.panels[view.name].track
        self.transport.timeline.update()

    def _show_theme(self) -> None:
        if (theme := self.inspector.session.look.value.theme) != self._theme:
            self._theme = theme
            apply_theme(self, theme)

    def _show_title(self) -> None:
        if opened := self.inspector.session.opened.value:
            self.setWindowTitle(f"{opened.scene.name} - gsviewer".replace("[*]", "[*][*]"))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            # The control that has the focus keeps the keys that work it.
            for kind, keys in _OWN_KEYS.items():
                if isinstance(self.focusWidget(), kind) and event.key() in keys:
                    event.accept()
                    return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a field hands the keys back to the viewports."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.canvas.setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        self.inspector.open(paths[0] if len(paths) == 1 else set(paths))
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.hide()  # a worker in the middle of an import takes a moment to stop
        self.inspector.close()
        self.closed.emit()
