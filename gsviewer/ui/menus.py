"""Every command, with its key."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu

from gsviewer.inspection.choices import Selection
from gsviewer.inspection.inspector import Inspector
from gsviewer.rendering import VIEWS
from gsviewer.ui.shortcuts import ShortcutSheet
from gsviewer.ui.styling import tooltip

if TYPE_CHECKING:
    from gsviewer.ui.window import Window

_TURN = 15  # degrees a key press
_ZOOM = 1.25


class Menus:
    def __init__(self, window: "Window", inspector: Inspector) -> None:
        self._window = window
        self._inspector = inspector
        bar = window.menuBar()
        self.file, view, camera, play = map(bar.addMenu, ("&File", "&View", "&Camera", "&Play"))
        self._fill_file(self.file)
        self._fill_view(view)
        self._fill_camera(camera)
        self._fill_play(play)
        self._own: dict[str, QMenu] = {}  # by view
        for each in inspector.views.values():
            if commands := each.commands():
                self._own[each.name] = bar.addMenu(each.title)
                for command in commands:
                    _add(self._own[each.name], command.title, command.key, command.act)
        menus = [self.file, play, view, camera, *self._own.values(), help_menu := bar.addMenu("&Help")]
        sheet = _add(help_menu, "&Keys and Mouse", "F1", partial(self._show_keys, menus))
        sheet.setShortcuts([QKeySequence("F1"), QKeySequence("?")])
        session = inspector.session
        for part in (inspector.view, session.look, session.selection, session.opened):
            part.changed.connect(self.refresh)
        self.refresh()

    def _fill_file(self, menu: QMenu) -> None:
        window, files = self._window, self._window.files
        self.start = _add(menu, "Start Scree&n", "Ctrl+N", lambda: window.show_start(window.start.isHidden()))
        self.start.setCheckable(True)
        self.start.setIconText("Start")
        self.start.setToolTip("Demos and recent files (Ctrl+N)")
        self.opening = [
            _add(menu, "&Open…", "Ctrl+O", partial(files.ask_to_open, QFileDialog.FileMode.ExistingFiles)),
            _add(
                menu,
                "Open &Folder…",
                "Ctrl+Shift+O",
                partial(files.ask_to_open, QFileDialog.FileMode.Directory),
            ),
        ]
        _add(menu, "Open &Demo", "Ctrl+D", partial(self._inspector.open, None))
        menu.addSeparator()
        self._writing = [
            _add(menu, "&Save View…", "Ctrl+S", files.ask_to_save_view),
            _add(menu, "&Export…", "Ctrl+E", window.ask_to_export),
        ]
        menu.addSeparator()
        _add(menu, "&Quit", "Ctrl+Q", lambda: files.asks_before_leaving() or window.close())

    def _fill_view(self, menu: QMenu) -> None:
        inspector, session = self._inspector, self._inspector.session
        self.views = QActionGroup(menu)
        self.views.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        for number, view in enumerate(inspector.views.values(), 1):
            action = _add(menu, view.title, f"Ctrl+{number}", partial(self._choose_view, view.name))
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
        _add(menu, "&Reset Layout", "Ctrl+0", self._window.reset_layout)
        menu.addSeparator()
        _add(menu, "&Select at the Centre", "S", self._select_middle)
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
        self._cameras = [
            _add(menu, "&Next Dataset Camera", "C", partial(navigation.step_camera, 1)),
            _add(menu, "Pre&vious Dataset Camera", "Shift+C", partial(navigation.step_camera, -1)),
        ]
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

    def _show_keys(self, menus: list[QMenu]) -> None:
        sheet = self._window.findChild(ShortcutSheet) or ShortcutSheet(self._window, menus)
        sheet.show()
        sheet.activateWindow()

    def _choose_view(self, name: str) -> None:
        self._inspector.choose_view(name)
        self._window.show_start(False)

    def _select_middle(self) -> None:
        self._inspector.stage.pick(0, 0.5, 0.5)

    def _escape(self) -> None:
        session = self._inspector.session
        if self.start.isChecked() and session.opened.value:
            self._window.show_start(False)
        elif session.jobs.cancellable:
            session.jobs.cancel()
        else:
            self._inspector.view.value.deselect()
            session.selection.set(Selection())
            session.notice.set(None)

    def refresh(self) -> None:
        session = self._inspector.session
        look, opened = session.look.value, session.opened.value
        shown = None if self.start.isChecked() else self._inspector.view.value.name
        for action in self.views.actions():
            action.setChecked(action.data() == shown)
        for name, menu in self._own.items():
            menu.menuAction().setVisible(name == shown)
            for action in menu.actions():
                action.setEnabled(name == shown and opened is not None)
        for action in self._writing:
            action.setEnabled(opened is not None)
        for action in self._cameras:
            action.setEnabled(bool(opened and opened.cameras))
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
