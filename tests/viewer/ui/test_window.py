import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

import gsviewer
from gsjepa import InputError
from gsviewer.ui.window import Window

LEFT, PLAIN, CONTROL = (
    Qt.MouseButton.LeftButton,
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.ControlModifier,
)


def captions(window):
    return [f"{pane.title} {pane.subtitle}" for pane in window.canvas.panes]


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    QApplication.sendEvent(
        window, QDragEnterEvent(QPointF(99, 199), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
    )
    QApplication.sendEvent(window, QDropEvent(QPointF(99, 199), Qt.DropAction.CopyAction, data, LEFT, PLAIN))


def test_the_demo_opens_on_three_painted_viewports(opened):
    window = opened(None, None)
    assert [pane.title for pane in window.canvas.panes] == ["Direct", "Composed", "Truth"]
    for index in range(3):
        image = window.canvas.grab(window.canvas.pane_rect(index).toRect()).toImage()
        assert len(np.unique(np.frombuffer(image.constBits(), np.uint32))) > 2000
    assert " ms" in window.status.renderer.text() and window.canvas.width() > 0.65 * window.width()


def test_the_route_context_and_model_are_chosen_by_keys_and_mouse(opened, bodies, qtbot, settle):
    window = opened(bodies())
    choosers, timeline = window.panels["paths"].controls, window.transport.timeline
    for text in ("1+0", "1+2"):
        choosers.route.setFocus()
        choosers.route.lineEdit().selectAll()
        qtbot.keyClicks(choosers.route, text)
        qtbot.keyClick(choosers.route, Qt.Key.Key_Return)
        settle(window)
        assert window.notice.isVisible() == (text == "1+0")
    assert captions(window) == ["Direct +3", "Composed 1+2", "Truth frame 10"]
    qtbot.mousePress(timeline, LEFT, pos=QPoint(round(timeline.x_of(7)), 8))
    qtbot.mouseMove(timeline, QPoint(round(timeline.x_of(2)), 8))
    qtbot.mouseRelease(timeline, LEFT)
    choosers.model.setFocus()
    qtbot.keyClicks(choosers.model, "sta")
    direct = settle(window).scenery.drawings[0].content.gaussians
    assert choosers.context.value() == 2 and captions(window)[2] == "Truth frame 5"
    assert direct.means.equal(bodies()[2].means)


def test_the_timeline_scrubs_and_plays(opened, bodies, qtbot, settle):
    window = opened(bodies(), view="scene")
    timeline, frame = window.transport.timeline, window.inspector.session.frame
    qtbot.mouseClick(timeline, LEFT, pos=QPoint(round(timeline.x_of(8.2)), timeline.GROOVE))
    qtbot.keyClick(window.canvas, Qt.Key.Key_Right)
    settle(window)
    assert captions(window) == ["bodies frame 9"] and window.transport.position.text() == "frame 9 / 11"
    played = []
    frame.changed.connect(lambda: played.append(frame.value))
    qtbot.keyClick(window.canvas, Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: len(played) >= 4)
    qtbot.mouseClick(window.transport.play, LEFT)
    settle(window)
    assert played[:4] == [10, 11, 0, 1] and captions(window) == [f"bodies frame {played[-1]}"]
    qtbot.waitUntil(lambda: not any(timer.isActive() for timer in window.findChildren(QTimer)))


def test_the_toolbar_changes_the_picture(opened, bodies, qtbot, settle):
    window = opened(bodies(), view="scene")
    bar, before = window.toolbar, settle(window).pictures[0]
    for control, key in (
        (bar.styles, "Down"),
        (bar.sizes, "PageDown"),
        (bar.colours, "Down"),
        (bar.opacities, "Home"),
    ):
        control.setFocus()
        qtbot.keyClick(control, Qt.Key[f"Key_{key}"])
        picture = settle(window).pictures[0]
        assert (picture.rgb != before.rgb).any(), control.accessibleName()
        before = picture


def test_a_bad_drop_leaves_the_scene_and_a_good_one_replaces_it(opened, bodies, folder, tmp_path, settle):
    window = opened(bodies(5))
    (bad := tmp_path / "<b>notes.ply").write_text("hello")
    drop(window, bad)
    assert settle(window).pictures[0] and window.inspector.session.length == 5
    assert (
        "<b>notes.ply" in window.notice.text.text()
        and window.notice.text.textFormat() == Qt.TextFormat.PlainText
    )
    drop(window, *folder.glob("*.ply"))
    settle(window)
    assert window.inspector.session.length == 12 and not window.notice.isVisible()
    assert captions(window)[2] == "Truth frame 11"


def test_file_open_takes_a_folder(opened, bodies, folder, qtbot, settle):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    window = opened(bodies()[0])
    qtbot.keyClick(window.canvas, Qt.Key.Key_O, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    dialog = window.findChild(QFileDialog)
    dialog.findChild(QLineEdit).setText(str(folder))
    dialog.accept()
    settle(window)
    assert window.windowTitle() == "frames - gsviewer" and len(window.canvas.panes) == 3


def test_a_slow_forecast_shows_progress_and_can_be_cancelled(opened, bodies, faulty, qtbot, settle):
    faulty.gate = threading.Event()
    window = opened(bodies(), faulty, wait=False)
    qtbot.waitUntil(lambda: bool(faulty.calls) and window.status.cancel.isVisible(), timeout=60_000)
    qtbot.waitUntil(lambda: len(window.canvas.panes) == 3, timeout=60_000)
    assert window.status.task.text() == "Forecasting…"
    qtbot.mouseClick(window.status.cancel, LEFT)
    settle(window)
    assert "Retry" in window.canvas.panes[0].message and not window.status.cancel.isVisible()
    faulty.gate.set()
    qtbot.mouseClick(window.panels["paths"].controls.retry, LEFT)
    assert all(settle(window).pictures)


def test_closing_in_the_middle_of_work_ends_every_thread(opened, bodies, faulty, qtbot):
    before = set(threading.enumerate())
    window = opened(bodies(), faulty, at=3, partition=(1,) * 1000, wait=False)
    qtbot.waitUntil(lambda: bool(faulty.calls), timeout=60_000)
    qtbot.keyClick(window.canvas, Qt.Key.Key_Q, CONTROL)
    assert not window.isVisible() and set(threading.enumerate()) <= before and len(faulty.calls) < 1999


def test_open3d_draws_or_says_why_and_its_process_ends_with_the_window(opened, bodies, qtbot, settle):
    window = opened(bodies()[0])
    qtbot.keyClick(window.toolbar.renderers, "o")
    exposure = settle(window)
    assert (
        window.toolbar.styles.currentText() == "Ellipsoids"
        and exposure.renderer in window.status.renderer.text()
    )
    assert exposure.renderer == "open3d" or exposure.note in window.notice.text.text() != ""


def test_bad_options_close_a_blocking_window_and_raise(qapp, bodies):
    with pytest.raises(InputError, match="no frame 99"):
        gsviewer.show(bodies(), "static", at=99)
    assert not [
        widget for widget in qapp.topLevelWidgets() if isinstance(widget, Window) and widget.isVisible()
    ]


def test_the_theme_reaches_every_panel_and_is_remembered(opened, bodies, qtbot, settle):
    window = opened(bodies(), theme="dark")

    def lightness(window):
        settle(window)
        widgets = (window.canvas, window.sidebar.tables[0].grid, window.transport, window.toolbar.styles)
        return [
            np.median(np.frombuffer(widget.grab().toImage().copy().bits().tobytes(), np.uint8))
            for widget in widgets
        ]

    assert max(lightness(window)) < 100
    qtbot.keyClick(window.canvas, Qt.Key.Key_L, CONTROL)
    assert min(lightness(window)) > 200 and min(lightness(opened(bodies()))) > 200
    qtbot.waitUntil(lambda: window.start.palette().window().color().lightness() > 200)
