import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from gsviewer.inspection import stage

LEFT, RIGHT, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.KeyboardModifier.NoModifier
BLUE_BODY = (2, 0, 0)


@pytest.fixture
def window(opened, bodies):
    return opened(bodies(), view="scene")


def drag(qtbot, widget, button, start, shift):
    qtbot.mousePress(widget, button, pos=start)
    for share in (0.5, 1):
        qtbot.mouseMove(widget, start + shift * share)
    qtbot.mouseRelease(widget, button, pos=start + shift)


def under(window, place):
    canvas = window.canvas
    return window.inspector.stage.point_at(0, place.x() / canvas.width(), place.y() / canvas.height())


def test_a_drag_orbits_about_the_point_under_the_cursor(window, qtbot, on_screen):
    start, before = on_screen(window, BLUE_BODY), window.inspector.session.orbit.value
    point = under(window, start)
    drag(qtbot, window.canvas, LEFT, start, QPoint(90, 30))
    assert abs(window.inspector.session.orbit.value.azimuth - before.azimuth) > 0.3
    assert (on_screen(window, point) - start).manhattanLength() <= 2
    assert window.inspector.session.selection.value.row is None


def test_a_right_drag_carries_the_point_under_the_cursor(window, qtbot, on_screen):
    start = on_screen(window, BLUE_BODY)
    point = under(window, start)
    drag(qtbot, window.canvas, RIGHT, start, QPoint(-80, 40))
    assert (on_screen(window, point) - start - QPoint(-80, 40)).manhattanLength() <= 2


def test_the_wheel_zooms_to_the_cursor(window, on_screen):
    place, before = on_screen(window, BLUE_BODY), window.inspector.session.orbit.value
    point = under(window, place)
    for _ in range(4):  # faster than pictures come
        turn = QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
        QApplication.sendEvent(window.canvas, QWheelEvent(QPointF(place), QPointF(place), *turn))
    assert window.inspector.session.orbit.value.distance < 0.6 * before.distance
    assert (on_screen(window, point) - place).manhattanLength() <= 2


def test_keys_frame_and_turn_the_camera(window, qtbot, settle, on_screen):
    orbit = window.inspector.session.orbit
    home = orbit.value
    qtbot.mouseClick(window.canvas, LEFT, pos=on_screen(window, BLUE_BODY))
    row = settle(window).scenery.drawings[0].selected
    qtbot.keyClick(window.canvas, "f")
    assert orbit.value.target == pytest.approx(
        window.inspector.session.opened.value.scene[0].means[row].tolist()
    )
    qtbot.keyClick(window.canvas, "a")
    assert orbit.value.distance == pytest.approx(home.distance, rel=0.1)
    qtbot.keyClick(window.canvas, "5")
    assert orbit.value.camera(9, 9).viewmat[2, :3] == pytest.approx([0, -1, 0], abs=1e-9)
    settle(window)
    qtbot.mouseClick(window.canvas, LEFT, pos=QPoint(68, window.canvas.height() - 42))  # the gizmo's x
    assert orbit.value.camera(9, 9).viewmat[2, :3] == pytest.approx([-1, 0, 0], abs=1e-9)
    qtbot.keyClick(window.canvas, "r")
    assert orbit.value == home
    qtbot.keyClick(window.canvas, "u")
    assert orbit.value.up == window.toolbar.ups.currentText() == "-y"


def test_a_slow_scene_is_a_draft_while_dragged_and_sharp_at_rest(window, qtbot, settle, monkeypatch):
    monkeypatch.setattr(stage, "_FLUID", 0)
    exposure, middle = window.inspector.stage.exposure, window.canvas.rect().center()
    drafts = []
    exposure.changed.connect(lambda: drafts.append(exposure.value.draft))
    qtbot.mousePress(window.canvas, LEFT, pos=middle)
    for step in range(1, 5):
        qtbot.mouseMove(window.canvas, middle + QPoint(10 * step, 0))
        qtbot.waitUntil(lambda: not window.inspector.session.jobs.busy)
    final = settle(window)  # the button is still down
    assert any(drafts) and not final.draft and final.pictures[0].rgb.shape[1] == window.canvas.width()
    assert np.allclose(
        final.pictures[0].camera.viewmat, window.inspector.session.orbit.value.camera(9, 9).viewmat
    )
    qtbot.mouseRelease(window.canvas, LEFT, pos=middle)
