"""Times every feature of the Correspondence view in the real window, from the action to the painted result.

    python benchmarks/correspondence.py DATA [--only 100 10k 100k 1M groups] [--seed 0]

DATA holds captures/playbot. Without a display, use xvfb-run. Each scene is a piece of that capture, and two
densified, shuffled frames after it, read from PLY files with no ids. `groups` has 100,000 Gaussians in 500
stated groups, and four times the events. `100k` has no groups, so the view has to find them.
"""

import math
import tempfile
import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from stopwatch import SIZES, Stopwatch, capture, click, click_gaussian, click_line, click_plot, main
from window import in_window, spin

CASES = (*SIZES, "groups")


def write_frames(case, data, seed, folder):
    from scipy.spatial import KDTree

    import gsjepa
    from gsjepa.worlds.densify import Changes, densify, hide

    changes = Changes(*(0.08,) * 4) if case == "groups" else Changes()
    scene = densify(capture(data, SIZES.get(case, 100_000), seed), changes, frames=3, seed=seed)
    for index, state in enumerate(scene):
        groups = KDTree(scene[0].means[:500]).query(state.means)[1] if case == "groups" else state.groups
        labelled = hide(state).replace(groups=None if case == "100k" else groups)
        gsjepa.save(labelled, folder / f"state_{index}.ply")


def matches(watch, view, folder):
    inspector = watch.window.inspector

    def shown(content):
        return inspector.session.opened.value.path == folder and content.more_legends

    watch.time("Open, to the first picture with events", partial(inspector.open, folder), shown)
    watch.notes["Gaussians"], watch.notes["Events"] = f"{view.findings.offset:,}", f"{len(view.events):,}"
    watch.time("The timeline's events of the other frame", view.count_events)
    watch.time("A step to a frame that was counted", partial(inspector.playback.advance))


def selections(watch, view, sidebar):
    def chosen(content):
        return content.chosen is not None

    def fly(act):
        act()
        while view.session.moving.value:
            spin(0.005)

    for line in range(min(3, len(view.events))):
        view.deselect()
        watch.time("Select an event", partial(click_line, sidebar.events.grid, line), chosen)
    watch.rate("A flight back", partial(fly, view.deselect))
    watch.rate("A flight to an event", partial(fly, partial(view.step, 1)))
    view.deselect()
    watch.time("Select a Gaussian", partial(click_gaussian, watch.window), chosen)
    view.deselect()


def lists(watch, view, sidebar):
    for column in (3, 1, 0):
        watch.time("Sort the events", partial(view.order.update, column=column, descending=column > 0))
    for _ in range(2):
        watch.time("Filter them", partial(click, sidebar.tiles[0]))
    for least in (0.9, 0):
        watch.time("Filter them", partial(sidebar.events.confidence.setValue, least))


def displays(watch, view):
    for layout in ("overlaid", "apart", "beside"):
        watch.time(f"Layout: {layout}", partial(view.choose_layout, layout))
        watch.rate(f"Orbiting: {layout}", partial(orbit, watch.window.canvas))
    for morph in (0.3, 0.6, 0):
        watch.time("Morph", partial(view.arrangement.update, morph=morph))
    watch.time("All kinds of edge", partial(view.sieve.update, edges="all"))
    watch.rate("Orbiting with those edges", partial(orbit, watch.window.canvas))
    view.sieve.update(edges="changed")


def orbit(canvas, seconds=1.0):
    middle, began = canvas.pane_rect(0).center().toPoint(), time.perf_counter()
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=middle)
    while (passed := time.perf_counter() - began) < seconds:
        QTest.mouseMove(canvas, middle + QPoint(round(100 * math.sin(math.tau * passed / seconds)), 8))
        spin(0.008)
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=middle)


def panels(watch, view, sidebar):
    tabs, histogram, matrix = sidebar.tabs.buttons, sidebar.dustbin.plot, sidebar.matrix.plot
    watch.time("Dustbin panel, with groups", partial(click, tabs["dustbin"]))
    for mass in (0.99, 0.01):
        watch.time("Select a bar of its histogram", partial(click_plot, histogram, mass, 0.5))
    view.deselect()
    watch.time("Select a group", partial(click_line, sidebar.dustbin.totals.grid, 0))
    view.session.selection.update(group=None)
    watch.time("Matrix panel", partial(click, tabs["matrix"]))
    watch.time("Open a cell of it", partial(click_plot, matrix, 0.5, 0.5))
    view.step(1)
    watch.time("Lineage of an event", partial(view.lineage_shown.set, True))
    view.lineage_shown.set(False)
    click(tabs["events"])


def measure(folder, window, probe):
    watch, view = Stopwatch(window, probe), window.inspector.view.value
    sidebar = window.panels[view.name].sidebar
    matches(watch, view, folder)
    selections(watch, view, sidebar)
    lists(watch, view, sidebar)
    displays(watch, view)
    panels(watch, view, sidebar)
    window.inspector.choose_view("scene")
    watch.time("Back from another view", partial(window.inspector.choose_view, view.name))
    watch.time("Another matcher: index", partial(view.pursuit.matcher.update, method="index"))
    return watch.cells()


def run(case, data, seed):
    from gsjepa.worlds.stress import stress_pair

    with tempfile.TemporaryDirectory() as temporary:
        write_frames(case, data, seed, folder := Path(temporary).resolve())
        # The window starts on a small scene, so that loading the libraries is not counted.
        return in_window(partial(measure, folder), scene=stress_pair(), view="correspondence")


if __name__ == "__main__":
    main(__doc__, CASES, run)
