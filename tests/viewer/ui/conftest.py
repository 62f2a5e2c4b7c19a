import psutil
import pytest
from PySide6.QtCore import QPoint
from shiboken6 import isValid

import gsviewer


@pytest.fixture
def settle(qtbot):
    def wait(window):
        session = window.inspector.session
        qtbot.wait(1)
        qtbot.waitUntil(lambda: not (session.jobs.busy or session.moving.value), timeout=120_000)
        return window.inspector.stage.exposure.value

    return wait


@pytest.fixture
def opened(qtbot, settle):
    """Shows the real window, and waits for its pictures."""
    windows, children = [], set(psutil.Process().children())

    def show(scene, model="constant-velocity", wait=True, **options):
        windows.append(window := gsviewer.show(scene, model, block=False, **options))
        window.resize(1200, 700)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        if wait:
            qtbot.waitUntil(lambda: window.inspector.stage.exposure.value is not None, timeout=120_000)
            settle(window)
        return window

    yield show
    for window in filter(isValid, windows):
        window.close()
    assert set(psutil.Process().children()) <= children


@pytest.fixture
def on_screen():
    """Where a point of the world lies on the canvas."""

    def locate(window, point, pane=0):
        box = window.canvas.pane_rect(pane)
        camera = window.inspector.session.orbit.value.camera(round(box.width()), round(box.height()))
        x, y = camera.project(point)[0]
        return QPoint(round(box.left() + x), round(y))

    return locate
