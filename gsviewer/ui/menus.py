"""Every command, with its key."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMenu

from gsjepa.io import SUFFIXES
from gsviewer.inspection.choices import Selection
from gsviewer.inspection.inspector import Inspector
from gsviewer.rendering import VIEWS
from gsviewer.ui.styling import tooltip

_TURN = 15  # degrees a key press
_ZOOM = 1.25


class Menus:
    def __init__(self, window: QMainWindow, inspector: Inspector) -> None:
        self._window = window
        self._inspector = inspector
        self.file, view, camera, play = map(window.menuBar().addMenu, ("&File", "&View", "&Camera", "&Play"))
        self._fill_file(self.file)
        self._fill_view(view)
        self._fill_camera(camera)
        self._fill_play(play)
        session = inspector.session
        for signal in (inspector.view.changed, session.look.changed, session.selection.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _fill_file(self, menu: QMenu) -> None:
        _add(menu, "&Open…", "Ctrl+O", partial(self._ask, QFileDialog.FileMode.ExistingFile))
        _add(menu, "Open &Folder…", "Ctrl+Shift+O", partial(self._ask, QFileDialog.FileMode.Directory))
        _add(menu, "Open &Demo", "Ctrl+D", partial(self._inspector.open, None))
        menu.addSeparator()
        _add(menu, "&Quit", "Ctrl+Q", self._window.close)

    def _fill_view(self, menu: QMenu) -> None:
        inspector, session = self._inspector, self._inspector.session
        self.views = QActionGroup(menu)
        for number, view in enumerate(inspector.views.values(), 1):
            action = _add(menu, view.title, f"Ctrl+{number}", partial(inspector.choose_view, view.name))
            action.setCheckable(True)
            action.setData(view.name)
            action.setToolTip(tooltip(f"{view.meaning} (Ctrl+{number})"))
            self.views.addAction(action)
        menu.addSeparator()
        self._ellipsoids = _add(menu, "&Ellipsoids", "E", session.switch_style)
        self._trails = _add(
            menu, "&Trails", "T", lambda: session.look.update(trails=not session.look.value.trails)
        )
        self._light = _add(menu, "&Light Theme", "Ctrl+L", session.switch_theme)
        for action in (self._ellipsoids, self._trails, self._light):
            action.setCheckable(True)
        menu.addSeparator()
        self.hide = _add(menu, "&Hide Group", "H", session.hide_selected)
        self.isolate = _add(menu, "&Isolate Group", "I", session.isolate_selected)
        self.show_all = _add(menu, "Show &All Groups", "Shift+H", session.show_all)
        for action, title, meaning in (
            (self.hide, "Hide", "Hide the selected group, or show it again (H)"),
            (self.isolate, "Isolate", "Draw only the selected group, or all again (I)"),
            (self.show_all, "Show all", "Draw every group (Shift+H)"),
        ):
            action.setIconText(title)
            action.setToolTip(meaning)
        _add(menu, "&Cancel, or Select Nothing", "Esc", self._escape)

    def _fill_camera(self, menu: QMenu) -> None:
        navigation = self._inspector.navigation
        _add(menu, "Frame &All", "A", navigation.frame_all)
        _add(menu, "Frame &Selection", "F", navigation.frame_selection)
        _add(menu, "&Reset", "R", navigation.reset)
        _add(menu, "Next &Up Axis", "U", navigation.next_up)
        menu.addSeparator()
        for number, side in enumerate(VIEWS, 1):
            _add(menu, side.capitalize(), str(number), partial(navigation.look_from, side))
        menu.addSeparator()
        orbit, pan = menu.addMenu("Orbi&t"), menu.addMenu("&Pan")
        for key, right, down in (("Left", -1, 0), ("Right", 1, 0), ("Up", 0, -1), ("Down", 0, 1)):
            _add(orbit, key, f"Shift+{key}", partial(navigation.turn, _TURN * right, _TURN * down))
            _add(pan, key, f"Ctrl+{key}", partial(navigation.nudge, right, down))
        zoom_in = _add(menu, "Zoom &In", "+", partial(navigation.zoom, _ZOOM))
        zoom_in.setShortcuts([QKeySequence("+"), QKeySequence("=")])
        _add(menu, "Zoom &Out", "-", partial(navigation.zoom, 1 / _ZOOM))

    def _fill_play(self, menu: QMenu) -> None:
        playback = self._inspector.playback
        _add(menu, "&Play or Pause", "Space", playback.toggle)
        _add(menu, "&Next", "Right", partial(playback.step, 1))
        _add(menu, "Pre&vious", "Left", partial(playback.step, -1))
        _add(menu, "&First", "Home", partial(playback.step, -(10**9)))
        _add(menu, "&Last", "End", partial(playback.step, 10**9))

    def _ask(self, mode: QFileDialog.FileMode) -> None:
        opened = self._inspector.session.opened.value
        folder = str(opened.path.parent) if opened and opened.path else ""
        dialog = QFileDialog(self._window, "Open a scene", folder, fileMode=mode)
        if mode == QFileDialog.FileMode.ExistingFile:
            dialog.setNameFilters(
                [f"Scenes ({' '.join(f'*{end}' for end in SUFFIXES)} meta.json)", "All files (*)"]
            )
        dialog.fileSelected.connect(self._inspector.open)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _escape(self) -> None:
        session = self._inspector.session
        if session.jobs.cancellable:
            session.jobs.cancel()
        else:
            self._inspector.view.value.deselect()
            session.selection.set(Selection())
            session.notice.set(None)

    def _refresh(self) -> None:
        session = self._inspector.session
        look = session.look.value
        for action in self.views.actions():
            action.setChecked(action.data() == self._inspector.view.value.name)
        self._ellipsoids.setChecked(look.style == "ellipsoids")
        self._trails.setChecked(look.trails)
        self._light.setChecked(look.theme.name == "light")
        for action in (self.hide, self.isolate):
            action.setEnabled(session.selection.value.group is not None)
        self.show_all.setEnabled(bool(look.hidden) or look.isolated is not None)


def _add(menu: QMenu, title: str, key: str, act: Callable[[], object]) -> QAction:
    action = menu.addAction(title)
    action.setShortcut(QKeySequence(key))
    action.triggered.connect(lambda: act())
    return action
