import numpy as np
from PySide6.QtCore import QPoint, Qt

from gsjepa.worlds.stress import stress_pair


def test_each_planted_event_is_listed_and_a_click_on_it_isolates_its_rows(use, planted):
    user = use(planted.scene, at=1)
    assert [line[0] for line in user.lines()] == list(planted.events)
    assert [tile.count for tile in user.sidebar.tiles] == [1, 1, 1, 1]
    home = user.session.orbit.value
    for line, rows in enumerate(planted.events.values()):
        user.click_line(line)
        assert user.selected == rows
        means = np.concatenate([planted.scene[1 + side].means.numpy()[own] for side, own in enumerate(rows)])
        orbit = user.session.orbit.value
        assert np.linalg.norm(means - orbit.target, axis=1).max() < 0.15
        assert orbit.distance < 0.7 * home.distance
        for side, content in enumerate(user.contents):
            assert content.style == "ellipsoids"
            assert user.rows(side, content, content.weights == 1) == rows[side]
        masses = [row.cells[1] for row in user.sidebar.details.flow.model.rows]
        np.testing.assert_allclose(masses, [1, 1] if line < 2 else [1], atol=0.05)
    user.press(Qt.Key.Key_Escape)
    assert user.selected == ([], [])
    assert user.session.orbit.value == home


def test_a_click_on_each_marker_selects_its_event(use, planted, on_screen):
    user = use(planted.scene, at=1)
    for rows in planted.events.values():
        side = 0 if rows[0] else 1
        middle = planted.scene[1 + side].means[rows[side]].mean(0)
        user.click(user.window.canvas, on_screen(user.window, middle, side))
        assert user.selected == rows
        user.click(user.sidebar.details.back)


def test_a_click_on_a_gaussian_shows_its_partner_and_the_cost(use, planted, on_screen):
    user = use(planted.scene, at=1)
    source, target = planted.rows[1][20], planted.rows[2][20]
    user.click(user.window.canvas, on_screen(user.window, planted.scene[2].means[target], 1))
    assert user.selected == ([source], [target])
    assert user.sidebar.details.flow.model.rows[0].cells[0] == f"{source} → {target}"
    assert "position" in user.sidebar.details.cost.text()
    user.click(user.window.canvas, QPoint(200, 45))
    assert user.selected == ([], [])


def test_keys_step_through_the_sorted_and_filtered_list(use, planted):
    user = use(planted.scene, at=1)
    user.click(user.sidebar.tiles[1])
    user.click(user.sidebar.tiles[3])
    assert [line[0] for line in user.lines()] == ["Merge", "Death"]
    user.click(user.sidebar.events.grid.horizontalHeader().viewport(), QPoint(20, 8))
    assert [line[0] for line in user.lines()] == ["Death", "Merge"]
    for key, kind in ((Qt.Key.Key_N, "Death"), (Qt.Key.Key_N, "Merge"), (Qt.Key.Key_P, "Death")):
        user.press(key)
        assert user.selected == planted.events[kind]


def test_an_event_chosen_on_the_way_back_keeps_the_overview(use, planted):
    user = use(planted.scene, at=1)
    home = user.session.orbit.value
    user.press(Qt.Key.Key_N)
    user.view.deselect()
    user.press(Qt.Key.Key_N)
    user.click(user.sidebar.details.back)
    assert user.session.orbit.value == home


def test_a_long_list_has_its_text_wherever_it_is_scrolled_to(use):
    user = use(stress_pair("birth"))
    user.view.pursuit.matcher.update(method="ot", preset="paper", changes=(("dustbin_cost", 0),))
    user.press(Qt.Key.Key_F)
    user.press(Qt.Key.Key_P)
    grid, last = user.sidebar.events.grid, len(user.view.events) - 1
    assert last > 30 and grid.currentIndex().row() == last
    assert all(grid.model().index(line, 1).data() for line in range(grid.rowAt(0), last + 1))


def test_the_timeline_counts_every_frame(use, planted, qtbot):
    user = use(planted.scene, at=0)
    qtbot.waitUntil(lambda: len(user.view.census.counts) == 3, timeout=30_000)
    assert user.view.census.counts == {0: (0, 0, 0, 0), 1: (1, 1, 1, 1), 2: (0, 0, 0, 0)}
    assert "Nothing split" in user.sidebar.events.empty.text()
    user.press(Qt.Key.Key_Right)
    assert len(user.lines()) == 4
