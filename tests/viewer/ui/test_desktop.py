import gc
import io
import logging
import shutil
import sys
import time
import weakref

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAction, QImage
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
)

import gsviewer
from gsjepa import InputError
from gsjepa.atomic import atomic_write
from gsjepa.model.catalogue import checkpoint_path
from gsjepa.progress import silent
from gsviewer.inspection.choices import Options
from gsviewer.inspection.exporting.files import view_export
from gsviewer.inspection.headless import settled
from gsviewer.inspection.lane import Activity
from gsviewer.inspection.views import VIEWS
from gsviewer.inspection.views.offers import Export
from gsviewer.ui.export_dialog import ExportDialog
from gsviewer.ui.launch import open_window, own_event_loop
from gsviewer.ui.plots import Plot
from gsviewer.ui.shortcuts import ShortcutSheet

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def answer(qtbot, settle):
    """Gives the open file dialog a name."""
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)

    def give(window, path):
        (dialog,) = [it for it in window.findChildren(QFileDialog) if it.isVisible()]
        dialog.findChild(QLineEdit).setText(str(path))
        dialog.accept()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        return settle(window)

    return give


def export(window, words, kind, size):
    window.ask_to_export()
    (dialog,) = [it for it in window.findChildren(ExportDialog) if it.isVisible()]
    dialog.choices.setCurrentItem(dialog.choices.findItems(words, Qt.MatchFlag.MatchContains)[0])
    dialog.format.setCurrentText(kind)
    for control, side in zip(dialog.sides, size, strict=True):
        control.setValue(side)
    dialog.accept()


def test_the_window_exports_and_is_left_as_it_was(opened, folder, tmp_path, answer):
    window = opened(folder, at=3, partition=(2, 2))
    frames = []
    window.inspector.session.frame.changed.connect(lambda: frames.append(1))
    for words, kind, name in (
        ("Picture", "PNG", "run-0.5"),
        ("of the route", "GIF", "route"),
        ("horizon", "SVG", "plot"),
        ("Composed forecast", "PLY frames", "plys"),
    ):
        export(window, words, kind, (500, 300))
        answer(window, tmp_path / name)
    assert Image.open(tmp_path / "run-0.5.png").size == (500, 300) and not frames
    assert Image.open(tmp_path / "route.gif").n_frames == 3 and len(list(tmp_path.glob("plys/*.ply"))) == 2
    image = QImage(str(tmp_path / "plot.svg")).convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3]
    coloured = np.flatnonzero((np.ptp(pixels, axis=2) > 80).any(0))
    assert len(coloured) > image.width() / 2  # the curves span it, though the plots are folded away


def test_a_name_chooses_its_format_or_is_refused_and_the_choice_is_kept(opened, folder, tmp_path, answer):
    window, out = opened(folder, at=3, partition=(2, 2)), tmp_path / "out"
    out.mkdir()
    for name, remedy in (("turn2.mp4", "or Turntable"), ("figure.JPG", "End its name in .png")):
        export(window, "Picture", "PNG", (200, 100))
        answer(window, out / name)
        assert remedy in window.notice.text.text() and not list(out.iterdir())
    export(window, "of the route", "MP4", (200, 100))
    answer(window, out / "route.gif")
    with Image.open(out / "route.gif") as movie:
        assert (movie.format, movie.size, movie.n_frames) == ("GIF", (200, 100), 3)
    window.ask_to_export()
    (dialog,) = [it for it in window.findChildren(ExportDialog) if it.isVisible()]
    shown = dialog.choices.currentItem().text(), dialog.format.currentText(), dialog.sides[0].value()
    assert shown == ("Playback of the route", "GIF", 200)


@pytest.mark.parametrize(
    ("role", "broken", "view", "model"),
    [
        ("model", False, "paths", "default"),
        ("against", False, "paths", "static"),
        ("model", True, "scene", ""),
    ],
)
def test_a_saved_view_opens_without_its_model_only_in_a_window(
    opened, folder, tmp_path, role, broken, view, model
):
    checkpoint, path = tmp_path / "mine.safetensors", tmp_path / "one.gsview"
    shutil.copy(checkpoint_path("default"), checkpoint)
    with settled(Options(folder, **{"model": "static", role: checkpoint}), silent) as inspector:
        view_export(inspector).write(path, silent)
    checkpoint.unlink()
    if broken:
        checkpoint.write_text("cut short")
    with pytest.raises(InputError, match=r"mine\.safetensors"), settled(Options(path), silent):
        pass
    window = opened(path, None)
    notice, outcome = (
        window.inspector.session.notice.value,
        window.inspector.session.forecasting.outcome.value,
    )
    assert window.inspector.view.value.name == view and "mine.safetensors" in notice.text
    assert broken or (outcome.comparison and outcome.request.model.name == model and model in notice.text)


def test_a_saved_view_whose_scene_has_moved_asks_for_it(opened, folder, tmp_path, qtbot, settle, answer):
    window = opened(folder, at=2, partition=(1, 1))
    qtbot.keyClick(window.canvas, Qt.Key.Key_S, CONTROL)
    answer(window, tmp_path / "mine")
    window.inspector.session.forecasting.choose_route("5")
    new = folder.rename(tmp_path / "<b>new")
    window.files.open([tmp_path / "mine.gsview"])
    settle(window)
    box = window.findChild(QMessageBox)
    assert str(folder) in box.text()
    assert "older" in box.defaultButton().text()
    qtbot.keyClick(box, Qt.Key.Key_Return)
    answer(window, new)
    assert window.windowTitle() == "<b>new - gsviewer" and window.inspector.session.frame.value == 4


def test_quitting_asks_before_it_discards_a_file_that_is_being_written(opened, bodies, tmp_path, qtbot):
    def endless(path, progress):
        with atomic_write(path):
            while True:
                progress("", 0, 0)
                time.sleep(0.01)

    window = opened(bodies()[0])
    window.files.write(Export("Movie", ".mp4", endless), tmp_path / "out" / "film.mp4")
    qtbot.keyClick(window.canvas, Qt.Key.Key_Q, CONTROL)
    assert window.isVisible() and "Cancel" in window.findChild(QMessageBox).defaultButton().text()
    next(it for it in window.findChild(QMessageBox).buttons() if "Quit" in it.text()).click()
    assert not window.isVisible() and not list(tmp_path.glob("out/*"))


class Paintings(QObject):
    def __init__(self, widget):
        super().__init__(widget)
        self.count = 0
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def test_progress_is_painted_in_a_later_turn(opened, bodies, qtbot):
    window = opened(bodies()[0])
    lane = window.inspector.session.jobs.lane("test")
    lane.activity = Activity("Counting", 1, 4)
    window.inspector.session.jobs.announce()
    qtbot.waitUntil(window.status.bar.isVisible)
    qtbot.wait(50)
    paintings, lane.activity = Paintings(window.status.bar), Activity("Counting", 3, 4)
    window.inspector.session.jobs.announce()
    assert (window.status.bar.value(), paintings.count) == (3, 0)
    qtbot.waitUntil(lambda: paintings.count > 0)


def test_a_plot_that_is_drawn_again_reaches_the_screen(opened, bodies, qtbot, settle):
    window = opened(bodies())
    window.inspector.views["paths"].display.update(plots=True)
    plot = next(it for it in window.findChildren(Plot) if it.isVisible())
    qtbot.waitUntil(lambda: bool(plot.widget and plot.widget.isVisible()), timeout=30_000)
    settle(window)
    qtbot.wait(300)
    paintings = Paintings(plot.widget.viewport())
    plot.refresh()
    qtbot.waitUntil(lambda: paintings.count > 0)


def test_the_start_screen_offers_demos_and_recent_files(opened, bodies, folder, qtbot, settle):
    opened(folder).close()
    window = opened(bodies(3))
    qtbot.keyClick(window.canvas, Qt.Key.Key_N, CONTROL)
    assert window.start.demos[0].hasFocus() and len(window.start.demos) >= 3 and not window.canvas.isVisible()
    (card,) = window.start.recent
    qtbot.keyClick(card, Qt.Key.Key_Return)
    settle(window)
    assert window.canvas.hasFocus() and window.inspector.session.length == 12


def test_the_start_screen_shows_when_nothing_could_be_opened(qapp, tmp_path, settle):
    window = open_window(Options(), [str(tmp_path / "gone.ply")])
    settle(window)
    shown = window.start.isVisible(), "gone.ply" in window.notice.text.text()
    window.close()
    assert shown == (True, True)


def test_the_layout_is_remembered_until_it_is_reset(opened, bodies, qtbot):
    first = opened(bodies())
    usual = first.workspace.sizes()[1]
    first.workspace.moveSplitter(first.workspace.width() - usual - 101, 1)
    first.close()
    second = opened(bodies())
    assert second.workspace.sizes()[1] == usual + 100
    qtbot.keyClick(second.canvas, Qt.Key.Key_0, CONTROL)
    qtbot.waitUntil(lambda: second.workspace.sizes()[1] == usual)


@pytest.mark.parametrize("view", [view.name for view in VIEWS])
def test_every_control_is_reached_by_tab_and_every_key_is_on_the_sheet(opened, bodies, qtbot, view):
    window, reached = opened(bodies(), view=view), set()
    for _ in range(120):
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        reached.add(window.focusWidget())
    # The arrow keys move within a row of exclusive buttons.
    rows = {it.parent() for it in reached if isinstance(it, QAbstractButton) and it.autoExclusive()}
    reached |= {it for row in rows for it in row.findChildren(QAbstractButton) if it.autoExclusive()}
    kinds = QAbstractButton, QAbstractSpinBox, QComboBox, QAbstractSlider
    controls = {it for kind in kinds for it in window.findChildren(kind) if it.isVisible() and it.isEnabled()}
    missed = [
        it for it in controls - reached if not it.inherits("QScrollBar") and it.parent() is not window.toolbar
    ]
    assert not [it.accessibleName() or it.text() for it in missed if not it.parent().inherits("QTabBar")]
    keys = [
        it.shortcut().toString()
        for it in window.findChildren(QAction)
        if it.isEnabled() and it.shortcut().count()
    ]
    assert len(keys) == len(set(keys))
    qtbot.keyClick(window.canvas, Qt.Key.Key_F1)
    assert set(keys) <= {key for _, rows in window.findChild(ShortcutSheet).sections for _, key in rows}


def test_an_unexpected_error_gives_details_to_copy_and_the_window_lives_on(
    opened, bodies, qtbot, settle, caplog
):
    window = opened(bodies(), view="scene")
    caplog.set_level(logging.ERROR)
    window.inspector.session.jobs.lane("faulty").submit(lambda _: {}["<b>key"], print, lambda _: None)
    with own_event_loop():
        QTimer.singleShot(0, lambda: 1 / 0)
        settle(window)
        qtbot.waitUntil(lambda: window.failures.dialog is not None and window.failures.dialog.isVisible())
    dialog = window.failures.dialog
    qtbot.waitUntil(lambda: dialog.details.toPlainText().count("Traceback") == 2)
    dialog.copy.click()
    copied = QApplication.clipboard().text()
    assert all(words in copied for words in ("ZeroDivisionError", "<b>key", "Python"))
    window.inspector.playback.step(1)
    assert settle(window).scenery.drawings[0].content.frame == 1


def test_show_returns_at_once_inside_a_running_application(qtbot, bodies, settle):
    windows = []
    QTimer.singleShot(0, lambda: windows.append(gsviewer.show(bodies(), "static")))
    qtbot.waitUntil(lambda: bool(windows))
    pictures = settle(windows[0]).pictures
    windows[0].close()
    assert all(pictures)


def test_show_names_another_binding_of_qt_that_is_running(qapp, monkeypatch):
    monkeypatch.setitem(sys.modules, "PyQt5.QtCore", sys.modules["PySide6.QtCore"])
    with pytest.raises(InputError, match=r"PyQt5.*QT_API=pyside6"):
        gsviewer.show()


def test_show_leaves_the_event_loop_to_ipython(tmp_path, python):
    code = """
from IPython.terminal.interactiveshell import TerminalInteractiveShell
shell = TerminalInteractiveShell.instance(simple_prompt=False)
shell.run_cell("import gsviewer; window = gsviewer.show()")
print(shell.active_eventloop, shell.user_ns["window"].isVisible())
"""
    done = python(code, tmp_path, QT_QPA_PLATFORM="offscreen", IPYTHONDIR=str(tmp_path))
    assert done.stdout.splitlines()[-1] == "qt6 True", done.stderr


def test_python_can_end_under_an_open_window_in_the_middle_of_work(tmp_path, python):
    code = """
import atexit, threading, torch, gsviewer
atexit.register(lambda: print([it.name for it in threading.enumerate()]))
window, started = gsviewer.show(block=False), threading.Event()

def work(progress):
    while not started.set():
        progress("", 0, 0)
        torch.ones(300, 300).svd()

window.inspector.session.jobs.lane("test").submit(work, print, print)
started.wait()
"""
    done = python(code, tmp_path, QT_QPA_PLATFORM="offscreen")
    assert (done.returncode, done.stdout) == (0, "['MainThread']\n"), done.stderr


def test_a_picture_shows_itself_in_a_notebook(bodies):
    from IPython.core.formatters import DisplayFormatter

    frame = bodies()[0]
    picture = gsviewer.render(frame, gsviewer.rendering.Orbit.framing(frame.means).camera(60, 40))
    gsviewer.rendering.shutdown()
    shown = DisplayFormatter().format(picture)[0]["image/png"]
    np.testing.assert_array_equal(Image.open(io.BytesIO(shown)), picture.rgb)


def test_a_closed_window_lets_go_of_its_scene(qtbot, bodies, settle):
    window = gsviewer.show(scene := bodies(), "static", block=False)
    for view in VIEWS:
        settle(window)
        window.inspector.choose_view(view.name)
    window.close()
    kept = weakref.ref(scene)
    qtbot.waitUntil(lambda: repr(window) == "<closed window>")
    window = scene = None
    gc.collect()
    assert kept() is None


@pytest.mark.parametrize("last", [view.name for view in VIEWS])
def test_a_replaced_scene_leaves_memory(opened, folder, bodies, qtbot, settle, last):
    window = opened(folder)
    window.inspector.views["paths"].display.update(plots=True)
    for name in (*(view.name for view in VIEWS), last):
        window.inspector.choose_view(name)
        qtbot.wait(50)
        settle(window)
    kept = weakref.ref(window.inspector.session.opened.value.scene)
    gc.disable()  # large arrays are few objects, so the collector may be long in coming
    try:
        window.inspector.open(bodies(3))
        qtbot.waitUntil(lambda: kept() is None)
    finally:
        gc.enable()
