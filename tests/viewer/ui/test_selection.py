import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QLabel

import gsjepa

LEFT = Qt.MouseButton.LeftButton


def shown_facts(window):
    texts = [label.text() for label in window.sidebar.selection.findChildren(QLabel)[2:]]
    return dict(zip(texts[::2], texts[1::2], strict=True))


@pytest.mark.parametrize("density", [1, 2])
def test_a_click_selects_the_gaussian_everywhere(opened, bodies, qtbot, settle, on_screen, density):
    scene = gsjepa.Trajectory(frame[[3, 50, 90]] for frame in bodies())
    window = opened(scene, at=3, partition=(2, 2))
    canvas = window.canvas
    window.inspector.stage.resize(density * canvas.width(), density * canvas.height(), density)
    assert settle(window).pictures[0].rgb.shape[0] == density * canvas.height()
    qtbot.mouseClick(canvas, LEFT, pos=on_screen(window, scene[7].means[2], pane=2))
    assert [drawing.selected for drawing in settle(window).scenery.drawings] == [2, 2, 2]
    facts = shown_facts(window)
    assert (facts["row"], facts["id"], facts["group"], facts["heat"]) == ("2 in Truth", "190", "5", "0.756")
    assert list(map(float, facts["mean"].split())) == pytest.approx(scene[7].means[2].tolist(), abs=0.01)
    assert window.sidebar.tables[0].grid.selectedIndexes()[0].data() == "5"
    qtbot.mouseClick(canvas, LEFT, pos=QPoint(canvas.width() - 5, 60))
    settle(window)
    assert not shown_facts(window) and not window.sidebar.tables[0].grid.selectedIndexes()


def test_a_row_of_the_table_selects_hides_and_isolates_its_group(opened, bodies, faulty, qtbot, settle):
    window = opened(bodies(), faulty)
    grid = window.sidebar.tables[0].grid

    def bodies_after(key, modifier=Qt.KeyboardModifier.NoModifier):
        qtbot.keyClick(window.canvas, key, modifier)
        rows = settle(window).pictures[1].rows
        return set(rows[rows >= 0] // 40)

    qtbot.mouseClick(grid.viewport(), LEFT, pos=grid.visualRect(grid.model().index(0, 1)).center())
    settle(window)
    assert shown_facts(window) == {"group": "1", "Gaussians": "40"}
    assert bodies_after("h") == {0, 2}
    assert bodies_after("i") == {1}
    qtbot.keyClick(window.canvas, Qt.Key.Key_Escape)
    assert bodies_after(Qt.Key.Key_H, Qt.KeyboardModifier.ShiftModifier) == {0, 1, 2}


def test_tables_sort_by_value_and_explain_every_number(opened, bodies, faulty, qtbot):
    window = opened(bodies(), faulty)
    grid = window.sidebar.tables[0].grid
    orders = []
    for _ in range(2):
        qtbot.mouseClick(grid.horizontalHeader().viewport(), LEFT, pos=QPoint(15, 8))
        orders.append([grid.model().index(row, 0).data() for row in range(3)])
    assert sorted(orders) == [["0", "1", "5"], ["5", "1", "0"]]
    for model in (panel.model for panel in window.sidebar.tables):
        cells = [model.index(r, c) for r in range(model.rowCount()) for c in range(model.columnCount())]
        assert cells and all(cell.data(Qt.ItemDataRole.ToolTipRole) for cell in cells)


def test_a_table_stays_under_the_cursor_when_a_click_selects_its_row(opened, bodies, qtbot, settle):
    window = opened(bodies(), view="scene")
    grid = window.sidebar.tables[0].grid
    before = grid.mapTo(window, QPoint())
    qtbot.mouseClick(grid.viewport(), LEFT, pos=grid.visualRect(grid.model().index(1, 0)).center())
    settle(window)
    qtbot.wait(20)
    assert shown_facts(window)["group"] == "1" and grid.mapTo(window, QPoint()) == before


def test_a_long_table_is_filled_as_it_scrolls_and_is_worked_by_keys(opened, bodies, qtbot, settle):
    window = opened(bodies()[0].replace(groups=list(range(120))))
    panel, selection = window.sidebar.tables[0], window.inspector.session.selection
    panel.grid.setFocus()
    assert selection.value.group is None
    qtbot.keyClick(panel.grid, Qt.Key.Key_Return)
    assert selection.value.group == 0
    for _ in range(50):
        qtbot.keyClick(panel.grid, Qt.Key.Key_Down)
    assert selection.value.group == 50 and panel.grid.selectedIndexes()[0].data() == "50"
    for _ in range(2):
        QApplication.sendEvent(
            panel.grid, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
        )
        (menu := QApplication.activePopupWidget()).actions()[0].trigger()
        menu.close()
    assert [(it.row(), it.data()) for it in panel.grid.selectedIndexes()] == [(69, "50"), (69, "1")]
