"""The main window: lays the widgets out, and carries results from the workers to the GUI thread."""

import logging

from PySide6.QtCore import QByteArray, QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QMainWindow,
    QTabBar,
    QVBoxLayout,
    QWidget,
)
from shiboken6 import isValid

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.observable import Observable
from gsviewer.inspection.palette import Theme
from gsviewer.inspection.preferences import recall, remember
from gsviewer.ui.canvas import Canvas
from gsviewer.ui.export_dialog import Choice, ExportDialog
from gsviewer.ui.failure import Failures
from gsviewer.ui.files import Files
from gsviewer.ui.idling import Idling
from gsviewer.ui.menus import Menus
from gsviewer.ui.sidebar import Sidebar
from gsviewer.ui.start import StartScreen
from gsviewer.ui.status import NoticeBar, StatusBar
from gsviewer.ui.styling import apply_theme, icon
from gsviewer.ui.toolbar import Toolbar
from gsviewer.ui.transport import Transport
from gsviewer.ui.workspace import Workspace, panels_of

_SIZE = QSize(1560, 880)
_FRAME = QSize(4, 36)  # room for the title bar and borders
_SIDEWAYS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_End)


class Window(QMainWindow):
    closed = Signal()
    _mail_arrived = Signal()

    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)  # or its connections would keep the scene
        self.setAcceptDrops(True)
        self.installEventFilter(self)
        self.setWindowTitle("gsviewer")
        self.setWindowIcon(icon())
        self.inspector = inspector
        self.failures = Failures(self)
        self.files = Files(self, inspector)
        self.menus = Menus(self, inspector)
        self.toolbar = Toolbar(inspector, [self.menus.start, *self.menus.views.actions()])
        self.notice = NoticeBar(inspector.session)
        self.start = StartScreen(inspector, self.menus.opening)
        self.canvas = Canvas(inspector)
        self.sidebar = Sidebar(inspector, self.menus)
        self.workspace = Workspace(self.canvas, self.sidebar)
        self.transport = Transport(inspector)
        self.status = StatusBar(inspector)
        # All now, since building one later would be felt as a stall.
        self.panels = {name: panels_of(view, inspector) for name, view in inspector.views.items()}
        self._theme: Theme | None = None
        self._last_export = Observable(Choice())
        Idling(self, inspector)
        self._lay_out()

        session = inspector.session
        self._mail_arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        session.jobs.wake = self._mail_arrived.emit
        session.look.changed.connect(self._show_theme)
        session.opened.changed.connect(self._show_title)
        session.opening.changed.connect(lambda: self.show_start(False))
        inspector.view.changed.connect(self._show_panels)
        self._show_theme()
        self._show_panels()
        self.reset_layout()
        self.workspace.choose(recall("window", "sizes"))
        if isinstance(geometry := recall("window", "geometry"), str):
            self.restoreGeometry(QByteArray.fromBase64(geometry.encode(errors="replace")))
        self.canvas.setFocus()

    def __repr__(self) -> str:
        """What a notebook shows. PySide's own raises once the window has closed."""
        return f"<window {self.windowTitle()!r}>" if isValid(self) else "<closed window>"

    def show_start(self, wanted: bool) -> None:
        """It is also shown whenever there is nothing else to show."""
        session = self.inspector.session
        shown = wanted or not (session.opened.value or session.opening.value)
        self.menus.start.setChecked(shown)
        if shown == self.start.isHidden():
            if shown:
                self.inspector.playback.playing.set(False)
                self.start.rebuild()
            for widget in (self.workspace, self.transport):
                widget.setVisible(not shown)
            self.start.setVisible(shown)
            self.status.describe_viewports(not shown)
            (self.start.demos[0] if shown else self.canvas).setFocus()
        self.menus.refresh()

    def ask_to_export(self) -> None:
        if self.inspector.stage.scenery:
            self.inspector.playback.playing.set(False)
            panels = self.panels[self.inspector.view.value.name]
            ExportDialog(self, self.inspector, panels, self.files, self._last_export).open()

    def reset_layout(self) -> None:
        self.setWindowState(Qt.WindowState.WindowNoState)
        self.resize(_SIZE.boundedTo(self.screen().availableSize() - _FRAME))
        self.workspace.choose({})

    def _lay_out(self) -> None:
        self.setCentralWidget(centre := QWidget())
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for widget, stretch in ((self.notice, 0), (self.start, 1), (self.workspace, 1), (self.transport, 0)):
            column.addWidget(widget, stretch)
        for panels in self.panels.values():
            self.workspace.add_panels(panels)
            if panels.controls:
                self.transport.rows.insertWidget(0, panels.controls)
        self.start.hide()
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)

    def _deliver(self) -> None:
        try:
            self.inspector.session.jobs.deliver()
        except Exception:  # under somebody else's event loop too, it gets the dialog
            logging.getLogger("gsviewer").exception("Unexpected error")

    def _show_panels(self) -> None:
        view = self.inspector.view.value
        for name, panels in self.panels.items():
            for widget in filter(None, (panels.below, panels.controls)):
                widget.setVisible(name == view.name)
        self.workspace.show_panels(view.name, self.panels[view.name])
        self.transport.timeline.track = self.panels[view.name].track
        self.transport.timeline.update()

    def _show_theme(self) -> None:
        if (theme := self.inspector.session.look.value.theme) != self._theme:
            self._theme = theme
            apply_theme(self, theme)

    def _show_title(self) -> None:
        if opened := self.inspector.session.opened.value:
            self.setWindowTitle(f"{opened.scene.name} - gsviewer".replace("[*]", "[*][*]"))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Not `event`, whose call to Qt would hold the GIL while the whole window is painted."""
        asked = event.type() == QEvent.Type.ShortcutOverride
        if asked and isinstance(event, QKeyEvent) and _works(self.focusWidget(), event):
            event.accept()
            return True
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a field hands the keys back to the viewports."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.canvas.setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.open([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self.files.asks_before_leaving():
            event.ignore()
            return
        geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self.hide()  # a worker in the middle of an import takes a moment to stop
        self.inspector.playback.playing.set(False)
        if any(isinstance(it, Window) and it.isVisible() for it in QApplication.topLevelWidgets()):
            self.inspector.stop()
        else:
            self.inspector.close()
        self.failures.stop()
        remember("window", "geometry", geometry)
        remember("window", "sizes", self.workspace.chosen)
        self.closed.emit()


def _works(control: QWidget | None, press: QKeyEvent) -> bool:
    """The control that has the focus keeps the keys that work it from the menus."""
    if isinstance(control, QAbstractButton):
        return press.key() == Qt.Key.Key_Space or (control.autoExclusive() and press.key() in _SIDEWAYS)
    if isinstance(control, QComboBox):
        return press.text().isalpha() and not press.modifiers()
    return isinstance(control, QAbstractSlider | QTabBar) and press.key() in _SIDEWAYS
