"""A seeded user who works every key and control of the window, and does not wait for anything."""

import random
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from PySide6 import QtWidgets as widgets
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest

from gsjepa.progress import silent
from gsviewer.inspection.choices import Options
from gsviewer.inspection.exporting.files import data_exports, view_export
from gsviewer.inspection.exporting.pictures import Shot, picture_exports
from gsviewer.inspection.exposure import FULL, expose
from gsviewer.inspection.scenery import prepare
from gsviewer.ui.canvas import Canvas
from gsviewer.ui.launch import open_window, own_event_loop
from gsviewer.ui.plot_files import plot_exports
from gsviewer.ui.plots import Plot
from gsviewer.ui.timeline import Timeline

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


def spin(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


class RandomUser:
    def __init__(self, seed, scenes, folder, model, left_alone=()):
        """It opens `scenes`, starting with the first, and writes into `folder`.

        It does not touch the commands and controls whose names start with one of `left_alone`.
        """
        self.chance = random.Random(seed)
        self._left_alone = ("Quit", *left_alone)  # closing is an action of its own
        self.scenes, self.folder, self.model = list(scenes), Path(folder), model
        self.doing = ""
        self._running = ExitStack()
        self.open_window()

    def open_window(self):
        self.window = open_window(Options(self.scenes[0], self.model))
        self._running.enter_context(own_event_loop())
        self.window.resize(1366, 730)
        self.inspector, self.session = self.window.inspector, self.window.inspector.session

    def close_window(self):
        self.window.close()
        del self.window, self.inspector, self.session
        spin(0)
        self._running.close()

    def act(self):
        weights = {self.command: 30, self.control: 30, self.mouse: 22, self.view: 6, self.open: 5}
        weights |= {self.cancel: 4, self.export: 2.5, self.resize: 1, self.close: 0.5}
        (action,) = self.chance.choices(list(weights), list(weights.values()))
        self.doing = action.__name__
        action()
        spin(self.chance.choice([0, 1, 5, 20]))
        for dialog in self.window.findChildren(widgets.QDialog):
            dialog.reject()

    def wait(self):
        """Until all work is done. Playing and fine-tuning would go on, so it stops them."""
        self.doing = "waiting"
        self.inspector.playback.playing.set(False)
        (training := self.inspector.views["paths"].training).stop()
        calm = 0
        while calm < 4:  # flights and plots run on timers
            spin(20)
            calm = 0 if self.session.jobs.busy or self.session.moving.value or training.running else calm + 1

    def stale_panes(self):
        """Once all work is done: those whose picture is not what the state now gives."""
        self.wait()
        self.doing = "checking"
        stage, shown = self.inspector.stage, self.inspector.stage.exposure.value
        if not self.session.opened.value or any(
            "Cancelled" in pane.message for pane in self.window.canvas.panes
        ):
            return []
        look, selection = self.session.look.value, self.session.selection.value
        scenery = prepare(self.inspector.view.value.panes(), look, selection, silent)
        fresh = expose(
            scenery, self.session.camera(*stage.pane_size), self.window.devicePixelRatioF(), FULL, wait=False
        )
        return [
            drawing.pane
            for drawing, old, new in zip(scenery.drawings, shown.pictures, fresh.pictures, strict=True)
            if not (
                old is new is None or (old and new and np.abs(old.rgb.astype(int) - new.rgb).mean() < 0.01)
            )
        ]

    def command(self):
        menus = self.window.menuBar().findChildren(widgets.QMenu)
        commands = [it for menu in menus for it in menu.actions() if it.text() and it.isEnabled()]
        self._choose([it for it in commands if not it.menu()], QAction.iconText).trigger()

    def control(self):
        kinds = widgets.QAbstractButton, widgets.QComboBox, widgets.QAbstractSlider, widgets.QAbstractSpinBox
        control = self._choose(self._shown(*kinds, widgets.QTabBar), _name)
        if isinstance(control, widgets.QAbstractButton):
            control.click()
        elif isinstance(control, widgets.QTabBar):
            QTest.mouseClick(control, LEFT, pos=self._somewhere(control))
        else:
            for _ in range(self.chance.randint(1, 3)):
                QTest.keyClick(control, self.chance.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))

    def mouse(self):
        tables = [it.viewport() for it in self._shown(widgets.QTableView)]
        plots = [it.widget.viewport() for it in self._shown(Plot) if it.widget]
        own = self._shown(Canvas, Timeline) or [self.window.start]
        target = self._choose([*own * 3, *tables, *plots], _name)
        button, start = self.chance.choice([LEFT, LEFT, RIGHT]), self._somewhere(target)
        match self.chance.choice(["click", "click", "double", "drag", "wheel"]):
            case "click":
                QTest.mouseClick(target, button, pos=start)
            case "double":
                QTest.mouseDClick(target, LEFT, pos=start)
                QTest.mouseRelease(target, LEFT, pos=start)
            case "drag":
                QTest.mousePress(target, button, pos=start)
                QTest.mouseMove(target, end := self._somewhere(target))
                QTest.mouseRelease(target, button, pos=end)
            case "wheel":
                place, notches = target.mapTo(self.window, start), self.chance.choice([-3, -1, 1, 3])
                if self.window.rect().contains(place):  # or it is scrolled out of sight
                    QTest.wheelEvent(self.window.windowHandle(), place, QPoint(0, 120 * notches))

    def view(self):
        self._choose(self.window.menus.views.actions(), QAction.iconText).trigger()

    def open(self):
        self.inspector.open(self.chance.choice([*self.scenes, self.folder / "saved.gsview"]))

    def cancel(self):
        self.session.jobs.cancel()

    def export(self):
        if self.session.opened.value:
            panels = self.window.panels[self.inspector.view.value.name]
            offered = [*picture_exports(self.inspector, Shot((320, 180), rate=2)), *plot_exports(panels)]
            offered += [*data_exports(self.inspector), *[view_export(self.inspector)] * 5]
            export = self._choose(offered, lambda it: it.title + it.suffix)
            self.window.files.write(export, self.folder / f"saved{export.suffix}")

    def resize(self):
        self.window.resize(self.chance.randint(1000, 1366), self.chance.randint(560, 730))

    def close(self):
        self.close_window()
        self.open_window()

    def _shown(self, *kinds):
        return [
            it for kind in kinds for it in self.window.findChildren(kind) if it.isVisible() and it.isEnabled()
        ]

    def _choose(self, options, name):
        chosen = self.chance.choice([it for it in options if not name(it).startswith(self._left_alone)])
        self.doing += f" {name(chosen)}"
        return chosen

    def _somewhere(self, widget):
        return QPoint(*(self.chance.randrange(max(side, 1)) for side in (widget.width(), widget.height())))


def _name(widget):
    text = widget.text() if isinstance(widget, widgets.QAbstractButton) else ""
    return text or widget.accessibleName() or type(widget).__name__
