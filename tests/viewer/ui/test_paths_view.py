import os
import threading
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QPainter, QPicture
from scipy.linalg import logm
from scipy.spatial.transform import Rotation

import gsjepa
from gsjepa.model.catalogue import checkpoint_path
from gsjepa.progress import silent
from gsviewer.inspection.palette import ramp
from gsviewer.inspection.tables import number
from gsviewer.inspection.views.paths.sweeps import ROUTES, SEQUENCE
from gsviewer.ui.plot_files import plot_exports

LEFT = Qt.MouseButton.LeftButton


def twist_length(extra_calls):
    """Eq. 41 for the planted fault, which each call of the model repeats about the group's centroid."""
    motions = np.tile(np.eye(4), (2, 1, 1))
    for motion, calls in zip(motions, (1, 1 + extra_calls), strict=True):
        motion[:3, :3] = Rotation.from_euler("z", 10 * calls, degrees=True).as_matrix()
        motion[0, 3] = 0.1 * calls
    log = logm(np.linalg.inv(motions[0]) @ motions[1]).real
    return np.linalg.norm([log[2, 1], log[0, 2], log[1, 0], *log[:3, 3]])


@pytest.fixture
def plot(qtbot, settle):
    """Clicks a plot's tab, and waits until its sweep has been drawn."""

    def show(window, index):
        strip, sweeps = window.panels["paths"].below, window.inspector.view.value.sweeps
        qtbot.mouseClick(strip.right, LEFT, pos=strip.right.tabRect(index).center())
        shown = (strip.routes, strip.sequence)[index]
        qtbot.waitUntil(lambda: not sweeps.missing((ROUTES, SEQUENCE)[index]), timeout=60_000)
        settle(window)
        qtbot.waitUntil(lambda: not shown.pending)
        qtbot.wait(20)
        assert not sweeps.problem
        return shown

    return show


def click_data(qtbot, plot, x, y):
    qtbot.mouseClick(plot.widget.viewport(), LEFT, pos=plot.pixel_of(x, y))


def test_the_table_the_tint_and_the_heat_map_point_to_a_planted_fault(
    opened, bodies, faulty, plot, qtbot, settle
):
    window = opened(bodies(), faulty, at=3, partition=(1, 1, 2))
    worst, *others = window.sidebar.tables[0].model.rows
    assert worst.cells[:5] == pytest.approx((1, 40, twist_length(2), 20, 0.2), rel=1e-4)
    assert all(row.cells[2] < 1e-5 for row in others)
    assert window.sidebar.summary.text().startswith("Routes differ most in group 1 (20 degrees).")

    qtbot.mouseClick(window.panels["paths"].controls.switches.disagreement, LEFT)
    scenery = settle(window).scenery
    assert scenery.legends[0].span == pytest.approx((0, twist_length(2)), rel=1e-4)
    np.testing.assert_allclose(scenery.drawings[1].colors, ramp()[np.repeat([0, 255, 0], 40)], atol=0.02)

    heat = plot(window, 0)
    assert heat.shown.groups == (0, 1, 5) and len(heat.shown.routes) > 3
    expected = [[0, twist_length(len(route) - 1), 0] for route in heat.shown.routes]
    np.testing.assert_allclose([row.cells[1:] for row in heat.table().rows], expected, atol=1e-5)
    click_data(qtbot, heat, 1.5, heat.shown.routes.index((1, 1, 1, 1)) + 0.5)
    assert settle(window).scenery.drawings[1].pane.subtitle == "1+1+1+1"
    assert window.inspector.session.selection.value.group == 1
    assert not window.panels["paths"].below.left.isTabVisible(1)  # it has no latent state


def test_a_click_along_the_sequence_jumps_to_the_worst_moment(opened, bodies, faulty, plot, qtbot, settle):
    class FaultyOnce:
        context = 2

        def encode(self, history):
            return history.times[-1] == 9

        def advance(self, state, source, steps):
            return faulty.advance(state, source, steps) if state else gsjepa.Step(state, source)

    window = opened(bodies(), FaultyOnce(), at=3, partition=(1, 1))
    sequence = plot(window, 1)
    assert dict(sequence.shown.curves[0].points) == pytest.approx(
        {at: twist_length(1) * (at == 9) for at in range(3, 12)}, abs=1e-5
    )
    for y, at in ((0.1, 9), (0, 5)):  # beside the curve, then on it
        click_data(qtbot, sequence, 5, y)
        settle(window)
        assert window.inspector.view.value.comparison.at == at


def test_the_route_is_edited_on_the_timeline_and_by_presets(opened, bodies, qtbot, settle):
    window = opened(bodies(300), at=100, partition=(4, 4))
    timeline, view = window.transport.timeline, window.inspector.view.value

    def on_band(frame):
        return QPoint(round(timeline.x_of(frame)), 10)

    def route():
        settle(window)
        return view.comparison.partition

    for frame, expected in ((102, (2, 2, 4)), (104, (2, 6)), (107, (2, 5, 1))):
        qtbot.mouseClick(timeline, LEFT, pos=on_band(frame))
        assert route() == expected
    qtbot.mousePress(timeline, LEFT, pos=on_band(108))
    for frame, expected in ((105, (2, 3)), (110, (2, 5, 3))):  # it follows before the release
        qtbot.mouseMove(timeline, on_band(frame))
        assert route() == expected
    qtbot.mouseRelease(timeline, LEFT)
    box = window.panels["paths"].controls.route
    for title, expected in (("Halves", (5, 5)), ("All ones", (1,) * 10), ("2+4+2", (2, 4, 2))):
        box.setCurrentIndex(index := box.findText(title, Qt.MatchFlag.MatchStartsWith))
        box.activated.emit(index)
        assert route() == expected and box.currentText() == "+".join(map(str, expected))


@pytest.mark.parametrize("bad", ["3,5,0", "two", " "])
def test_a_bad_route_gives_way_to_the_real_one_and_can_be_retyped(opened, bodies, qtbot, settle, bad):
    window = opened(bodies(), at=3, partition=(2, 2))
    (box := window.panels["paths"].controls.route).setFocus()
    box.lineEdit().selectAll()
    for text, shown, refused in ((bad, "2+2", True), ("1, 2", "1+2", False)):
        qtbot.keyClicks(window.focusWidget(), text)
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Return)
        settle(window)
        assert box.currentText() == shown and box.hasFocus() == window.notice.isVisible() == refused
    assert window.inspector.view.value.comparison.partition == (1, 2)
    box.setFocus()
    qtbot.keyClicks(box, "x")
    window.canvas.setFocus()
    assert box.currentText() == "1+2" and window.canvas.hasFocus()


@pytest.mark.parametrize(
    ("view", "title", "words"),
    [
        ("paths", "Error against horizon", {"frames ahead", "mean centre error (scene units)"}),
        ("paths", "Latent disagreement", {"frames ahead", "latent distance between the routes"}),
        ("paths", "Routes by group", {"route", "group", "SE(3) disagreement"}),
        ("paths", "Along the sequence", {"SE(3) disagreement"}),
        ("correspondence", "Dustbin mass", {"dustbin mass", "Gaussians of both states"}),
        ("correspondence", "Plan matrix", {"source group (Before, frame 7)", "2", "mass per Gaussian"}),
    ],
)
def test_an_exported_plot_names_its_quantities(opened, bodies, settle, tmp_path, view, title, words):
    window = opened(bodies(labelled=False), "default", view=view, at=7, partition=(1, 2))
    export = next(it for it in plot_exports(window.panels[view]) if it.title == title)
    export.prepare()
    settle(window)
    export.write(tmp_path / "plot.svg", silent)
    texts = {it.text.strip() for it in ElementTree.parse(tmp_path / "plot.svg").iterfind(".//{*}text")}
    assert words <= texts and not any("click" in text.lower() for text in texts)


def test_the_colour_bar_is_labelled_at_its_ends(opened, bodies, faulty, plot):
    heat = plot(opened(bodies(), faulty, at=3, partition=(1, 1)), 0)
    axis, picture = heat.widget.getPlotItem().layout.itemAt(2, 3).axis, QPicture()
    with QPainter(picture) as painter:
        *_, labels = axis.generateDrawSpecs(painter)
    heights = {text: box.center().y() for box, _, text in labels}
    assert heights == pytest.approx({"0": axis.height(), number(twist_length(1)): 0}, abs=1.5)


def test_a_run_is_followed_as_it_is_written(opened, bodies, tmp_path, qtbot, settle):
    from gsjepa.model.checkpoint import load_network, save_network
    from gsjepa.training.run_folder import RunFolder

    (run := RunFolder(tmp_path / "run")).path.mkdir()
    save_network(network := load_network(checkpoint_path("default")), run.checkpoint)
    window = opened(bodies(), str(run.path), at=7, partition=(2, 2))
    view, page = window.inspector.view.value, window.panels["paths"].below.training
    window.inspector.playback.step(-1)
    before, box = view.comparison, window.panels["paths"].controls.route
    box.setEditText("3+")
    for weights in network.parameters():
        weights.data *= 0.9
    save_network(network, run.checkpoint)
    run.log({"step": 100, "steps": 400, "loss": {"total": 2.0}, "validation": {"direct": 0.5}})
    qtbot.waitUntil(lambda: view.comparison is not before and bool(page.plot.shown.curves), timeout=60_000)
    assert [curve.points for curve in page.plot.shown.curves] == [((100, 0.5),), ((100, 2.0),)]
    assert not view.comparison.direct.means.equal(before.direct.means)
    assert window.inspector.session.frame.value == 9 and page.words.text() == "Step 100 of 400"
    assert box.currentText() == "3+"


def test_fine_tuning_sees_only_the_context_and_stops(opened, bodies, qtbot, settle):
    window = opened(bodies(20), "default", at=3, partition=(2, 2))  # the least that is offered
    view, page = window.inspector.view.value, window.panels["paths"].below.training
    qtbot.mouseClick(page.start, LEFT)
    qtbot.waitUntil(lambda: bool(view.training.records or window.notice.isVisible()), timeout=120_000)
    assert not window.notice.isVisible(), window.notice.text.text()
    (child,) = (it for it in psutil.Process(os.getpid()).children() if "train" in it.cmdline())
    assert (
        "--until=3" in child.cmdline() and len(gsjepa.open(view.training.folder.with_suffix(".gstraj"))) == 4
    )
    qtbot.mouseClick(page.stop, LEFT)
    qtbot.waitUntil(lambda: not view.training.running, timeout=60_000)
    settle(window)
    assert not child.is_running() and not window.notice.isVisible()
    assert view.session.forecasting.outcome.value.request.model.run == view.training.folder is not None
    for at, unfair in ((3, False), (2, True)):
        view.session.forecasting.request.update(at=at)
        settle(window)
        assert ("no fair test" in view.summary()) == unfair


@pytest.mark.parametrize(
    ("frames", "model", "at", "why"),
    [(12, "static", 7, "baseline"), (2, "default", 1, "longer sequence"), (12, "default", 2, "3 or more")],
)
def test_fine_tuning_is_not_offered_where_it_cannot_run(opened, bodies, frames, model, at, why):
    window = opened(bodies(frames), model, at=at)
    start, training = window.panels["paths"].below.training.start, window.inspector.view.value.training
    assert not start.isEnabled() and why in start.toolTip()
    training.start()
    assert why in window.notice.text.text() and not training.running


def test_the_keys_reach_a_cell_of_the_heat_map(opened, bodies, faulty, plot, qtbot, settle):
    window = opened(bodies(), faulty, at=3, partition=(1, 3))
    (heat := plot(window, 0)).setFocus()
    for key in ("Down", "Right", "Right", "Right", "Down", "Down", "Up", "Return"):  # the first one enters
        qtbot.keyClick(heat, getattr(Qt.Key, f"Key_{key}"))
    settle(window)
    assert window.inspector.session.selection.value.group == 5
    assert window.inspector.view.value.comparison.partition == (2, 2)


def test_of_many_groups_the_heat_map_draws_the_worst_and_exports_all(opened, bodies, faulty, plot):
    scene = gsjepa.Trajectory(frame.replace(groups=np.arange(120) // 2) for frame in bodies())
    heat = plot(opened(scene, faulty, at=3, partition=(1, 1)), 0)
    assert len(heat.shown.groups) == 40 and heat.shown.values.max() > 0.1 and len(heat.table().columns) == 61


def test_models_of_one_name_are_told_apart_and_named_in_full(opened, bodies, tmp_path, settle):
    window, paths = opened(bodies()), [tmp_path / run / "best.safetensors" for run in ("one", "two")]
    for path in paths:
        path.parent.mkdir()
        path.write_bytes(checkpoint_path("default").read_bytes())
        window.inspector.session.forecasting.choose_model(str(path))
    box = window.panels["paths"].controls.model
    assert box.findText(str(paths[0])) >= 0 and str(paths[1]) in box.toolTip()


def painted_labels(axis):
    picture = QPicture()
    painter = QPainter(picture)
    try:
        return [text for *_, text in axis.generateDrawSpecs(painter)[2]]
    finally:
        painter.end()


@pytest.mark.parametrize("top", [0.174, 0.00123, 1.3e-4, 12_345.0])
def test_the_heat_maps_scale_states_both_of_its_ends(opened, bodies, faulty, plot, qtbot, top):
    window = opened(bodies(), faulty, at=3, partition=(1, 1))
    heat = plot(window, 0)
    theme = window.inspector.session.look.value.theme
    heat.show_scale(heat.widget.getPlotItem(), [(0, "0"), (1, number(top))], "", theme)
    qtbot.waitUntil(lambda: painted_labels(heat._bar.axis) == ["0", number(top)], timeout=2000)


def test_errors_in_millimetres_get_plain_ticks(opened, bodies, plot):
    frames = [frame.replace(means=1e4 * frame.means, scales=1e4 * frame.scales) for frame in bodies()]
    window = opened(gsjepa.Trajectory(frames), "static", at=3, partition=(1, 7))
    plot(window, 0)
    (errors := window.panels["paths"].below.errors).redraw()
    assert {"1", "10", "100", "1,000"} <= set(painted_labels(errors.widget.getPlotItem().getAxis("left")))


def test_a_new_scene_does_not_wait_beside_the_old_ones_plots(opened, bodies, faulty, plot, qtbot, settle):
    window = opened(bodies(), faulty, at=3, partition=(1, 1))
    heat, errors = plot(window, 0), window.panels["paths"].below.errors
    qtbot.waitUntil(lambda: bool(errors.shown.curves))
    faulty.gate = threading.Event()
    try:
        window.inspector.open(bodies(10))
        qtbot.waitUntil(
            lambda: errors.message.text() == heat.message.text() == "Forecasting…", timeout=15_000
        )
    finally:
        faulty.gate.set()
    settle(window)
    qtbot.waitUntil(lambda: not (errors.message.text() or heat.message.text()), timeout=30_000)


def test_a_frame_past_the_end_is_not_counted_out_of_the_last(opened, bodies):
    assert opened(bodies(2), at=1, partition=(4, 4)).transport.position.text() == "frame 9"
