from dataclasses import dataclass

import numpy as np
import pytest
from PySide6.QtCore import Qt
from scipy.spatial import KDTree

import gsjepa

PARENT, PAIR, DEAD, SIZE = 7, (14, 15), 26, 0.06


@dataclass
class Planted:
    scene: gsjepa.Trajectory
    events: dict  # by kind: its rows in frame 1, and in frame 2
    rows: list  # for each frame, the row of each name


@pytest.fixture
def planted():
    """Four shuffled frames of a wall of Gaussians with no ids, and one event of each kind from 1 to 2."""
    draw = np.random.default_rng(3)
    grid = np.stack(np.meshgrid(np.arange(6.0), np.arange(6.0), [0.0]), -1).reshape(-1, 3) * 0.5
    means, colours = grid + draw.uniform(-0.05, 0.05, grid.shape), draw.uniform(0.1, 0.9, grid.shape)
    means[PAIR[1]], colours[PAIR[1]] = means[PAIR[0]] + [0.2, 0, 0], colours[PAIR[0]]
    before = {name: (means[name], np.full(3, SIZE), colours[name]) for name in range(36)}
    after = {name: row for name, row in before.items() if name not in (PARENT, *PAIR, DEAD)}
    for name, side in (("left", -1), ("right", 1)):
        after[name] = (means[PARENT] + [0.05 * side, 0, 0], np.full(3, SIZE / 1.6), colours[PARENT])
    after["merged"] = (
        means[list(PAIR)].mean(0),
        np.array([np.hypot(SIZE, 0.1), SIZE, SIZE]),
        colours[PAIR[0]],
    )
    after["born"] = (np.array([2.25, 0.25, 0.1]), np.full(3, SIZE), np.array([1.0, 0, 1]))
    frames, rows = [], []
    for frame, state in enumerate((before, before, after, after)):
        names = [list(state)[index] for index in draw.permutation(len(state))]
        centres, scales, tints = (np.array(column) for column in zip(*map(state.get, names), strict=True))
        centres += draw.normal([0.01 * frame, 0, 0], 0.002, centres.shape)
        groups = (centres[:, 1] > 1.25).astype(int)
        frames.append(
            gsjepa.Gaussians(
                centres, np.tile([1.0, 0, 0, 0], (len(names), 1)), scales, colors=tints, groups=groups
            )
        )
        rows.append({name: row for row, name in enumerate(names)})
    members = {
        "Split": ([PARENT], ["left", "right"]),
        "Merge": (PAIR, ["merged"]),
        "Birth": ([], ["born"]),
        "Death": ([DEAD], []),
    }
    events = {
        kind: tuple(sorted(rows[1 + side][name] for name in names) for side, names in enumerate(sides))
        for kind, sides in members.items()
    }
    return Planted(gsjepa.Trajectory(frames, name="planted", up="+y"), events, rows)


class User:
    """Works the Correspondence view with the mouse and keys, and reads what it shows."""

    def __init__(self, window, qtbot, settle):
        self.window, self._qtbot, self._settle = window, qtbot, settle
        self.view, self.session = window.inspector.view.value, window.inspector.session
        self.panels = window.panels["correspondence"]
        self.sidebar, self.controls = self.panels.sidebar, self.panels.controls

    def click(self, widget, place=None):
        self._qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, **{"pos": place} if place else {})
        self._settle(self.window)

    def press(self, key):
        self._qtbot.keyClick(self.window.canvas, key)
        self._settle(self.window)

    def lines(self):
        model = self.sidebar.events.model
        return [[model.index(line, column).data() for column in range(4)] for line in range(model.rowCount())]

    def click_line(self, line):
        grid = self.sidebar.events.grid
        self.click(grid.viewport(), grid.visualRect(grid.model().index(line, 1)).center())

    def place(self, plot, x, y):
        """Of a point of a plot's data, once the plot is drawn."""
        self._settle(self.window)
        plot.redraw()
        self._qtbot.wait(30)
        return plot.pixel_of(x, y)

    def click_plot(self, plot, x, y):
        place = self.place(plot, x, y)
        self.click(plot.widget.viewport(), place)

    @property
    def contents(self):
        return [drawing.content for drawing in self._settle(self.window).scenery.drawings]

    @property
    def selected(self):
        """The rows that each viewport shows as selected."""
        return tuple(self.rows(side, content, content.chosen) for side, content in enumerate(self.contents))

    def rows(self, side, content, places):
        """Of a state, for some of the Gaussians that its viewport draws."""
        tree = KDTree(self.view.findings.state(side).means)
        return [] if places is None else tree.query(content.gaussians.means[places])[1].tolist()


@pytest.fixture
def use(opened, qtbot, settle):
    return lambda scene, **options: User(opened(scene, view="correspondence", **options), qtbot, settle)
