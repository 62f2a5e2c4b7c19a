from PySide6.QtCore import Qt

from gsviewer.inspection.views.correspondence.view import CorrespondenceView


def test_a_range_of_the_histogram_selects_the_dead_and_the_newborn(use, planted, qtbot):
    user = use(planted.scene, at=1)
    user.click(user.sidebar.tabs.buttons["dustbin"])
    plot = user.sidebar.dustbin.plot
    start, end = user.place(plot, 0.6, 0.5), user.place(plot, 0.99, 0.5)
    qtbot.mousePress(plot.widget.viewport(), Qt.MouseButton.LeftButton, pos=start)
    qtbot.mouseMove(plot.widget.viewport(), end)
    qtbot.mouseRelease(plot.widget.viewport(), Qt.MouseButton.LeftButton, pos=end)
    assert user.selected == (planted.events["Death"][0], planted.events["Birth"][1])
    assert user.window.inspector.stage.scenery.legends[0].span == (0, 1)
    totals = {
        row.group: [round(mass) for mass in row.cells[1:]] for row in user.sidebar.dustbin.totals.model.rows
    }
    assert totals == {0: [0, 1], 1: [1, 0]}


def test_the_matrix_selects_the_row_of_a_cell(use, planted):
    user = use(planted.scene, at=1)
    user.click(user.sidebar.tabs.buttons["matrix"])
    plot, (parent,) = user.sidebar.matrix.plot, planted.events["Split"][0]
    down = int(plot.matrix.ranking.ranks[parent])
    user.click_plot(plot, plot.matrix.mass[down].argmax() + 0.5, down + 0.5)
    assert user.selected == planted.events["Split"]


def test_a_large_matrix_opens_from_groups_into_gaussians(use):
    user = use(None)
    user.click(user.sidebar.tabs.buttons["matrix"])
    plot = user.sidebar.matrix.plot
    assert plot.matrix.mass.shape == (7, 7)
    user.click_plot(plot, 2.5, 2.5)
    fish = user.session.opened.value.scene[20].groups == 2
    assert user.selected[0] == fish.nonzero()[:, 0].tolist()
    user.click_plot(plot, 0.5, 0.5)
    assert plot.matrix.single
    user.click(plot.up)
    user.click(plot.up)
    assert all(plot.matrix.by_groups)


def test_a_click_on_a_node_of_the_lineage_goes_there(use, planted):
    user = use(planted.scene, at=1)
    user.click(user.controls.lineage)
    user.click_line(0)
    plot, rows = user.panels.below.plot, planted.rows
    family = {(0, 7), (1, 7), *((frame, name) for frame in (2, 3) for name in ("left", "right"))}
    assert set(plot.lineage.levels) == {(frame, rows[frame][name]) for frame, name in family}
    assert plot.lineage.events == {(1, rows[1][7]): 0}
    user.click_plot(plot, 3, plot.lineage.levels[3, rows[3]["left"]])
    assert user.session.frame.value == 2
    assert user.selected == ([rows[2]["left"]], [rows[3]["left"]])


def test_the_stress_test_follows_its_controls_and_the_matcher(use, settle):
    user = use(CorrespondenceView.demos[0])
    assert user.controls.stress.isVisible()
    assert "Lineage mass 1.00" in user.sidebar.summary.text()
    user.controls.stress.numbers["dropout"].setValue(1)
    settle(user.window)
    assert not user.view.findings.persistent.any()
    user.click(user.sidebar.tabs.buttons["matcher"])
    user.sidebar.matcher.numbers["dustbin_cost"].setValue(0)
    user.sidebar.matcher.preset.activated.emit(1)
    assert user.sidebar.matcher.numbers["dustbin_cost"].value() == 1.2
    user.sidebar.matcher.numbers["dustbin_cost"].setValue(0)
    settle(user.window)
    assert user.sidebar.tiles[3].count > 12
    user.click(user.sidebar.matcher.method.buttons["index"])
    assert user.view.findings.wrong.mean() > 0.7


def test_the_keys_reach_each_panel_and_a_bar_of_the_histogram(use, planted, qtbot):
    user = use(planted.scene, at=1)
    user.sidebar.tiles[-1].setFocus()
    for key in ("Tab", "Right", "Tab", *["Right"] * 21, "Return"):
        qtbot.waitUntil(
            lambda: not user.sidebar.dustbin.plot.pending and not user.session.jobs.busy, timeout=60_000
        )
        qtbot.keyClick(user.window.focusWidget(), getattr(Qt.Key, f"Key_{key}"))
    assert user.selected == (planted.events["Death"][0], planted.events["Birth"][1])
    assert user.session.frame.value == 1


def test_each_file_that_is_chosen_is_named(use, planted, tmp_path):
    user = use(planted.scene, at=0)
    for name in ("one.ply", "two.ply"):
        user.view.pursuit.pairing.update(target=tmp_path / name)
        assert user.controls.states.kinds["target"].currentText() == name


def test_the_choosers_take_any_two_frames(use, planted, settle):
    user = use(planted.scene, at=0)
    frames = user.controls.states.frames
    for side, frame, expected in (("target", 3, [0, 3]), ("source", 3, [3, 2]), ("target", 0, [3, 0])):
        frames[side].setValue(frame)
        settle(user.window)
        assert [state.frame for state in user.view.findings.pair] == expected
    assert user.lines()[0][:2] == [
        "Split",
        f"{planted.rows[3]['merged']} → "
        + ", ".join(map(str, sorted(planted.rows[0][name] for name in (14, 15)))),
    ]
