"""Times the Correspondence view in the real window, on a capture and a densified copy of it with no ids.

    python benchmarks/correspondence.py DATA [--capture captures/plant.splat] [--seed 0]

Without a display, use xvfb-run.
"""

import argparse
import math
import os
import statistics
import tempfile
import time
from pathlib import Path

from window import in_window, settle, spin


def write_pair(capture, seed, folder):
    import gsjepa
    from gsjepa.worlds.densify import densify, hide

    for index, state in enumerate(densify(gsjepa.open(capture)[0], seed=seed)):
        gsjepa.save(hide(state), folder / f"state_{index}.ply")


def until(window, shown):
    """Waits for a picture for which `shown(content)` holds, and paints it."""
    exposure = window.inspector.stage.exposure
    while not (
        exposure.value and any(it.content and shown(it.content) for it in exposure.value.scenery.drawings)
    ):
        spin(0.001)
    window.repaint()


def first_picture(window, folder):
    began = time.perf_counter()
    window.inspector.open(folder)
    while window.inspector.session.opened.value.path != folder:
        spin(0.001)
    until(window, lambda content: content.captions)
    return time.perf_counter() - began


def selections(window, view, places, click):
    """Seconds from each click to the first picture that shows its selection."""
    seconds = []
    for place in places:
        began = time.perf_counter()
        click(place)
        if view.selecting.focus.value:
            until(window, lambda content: content.chosen is not None)
            seconds.append(time.perf_counter() - began)
        view.deselect()
        spin(0.6)
        settle(window)
    return f"{1000 * statistics.median(seconds):.0f} (worst of {len(seconds)}: {1000 * max(seconds):.0f})"


def orbiting(window, probe, seconds=2.0):
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    settle(window)
    middle = window.canvas.pane_rect(0).center().toPoint()
    QTest.mousePress(window.canvas, Qt.MouseButton.LeftButton, pos=middle)
    probe.reset()
    began = time.perf_counter()
    while (passed := time.perf_counter() - began) < seconds:
        QTest.mouseMove(window.canvas, middle + QPoint(round(150 * math.sin(math.tau * passed / seconds)), 8))
        spin(0.008)
    rate = len(probe.pictures) / passed
    QTest.mouseRelease(window.canvas, Qt.MouseButton.LeftButton, pos=middle)
    return rate


def measure(folder, window, probe):
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    view, left = window.inspector.view.value, Qt.MouseButton.LeftButton
    probe.reset()
    figures = {"first picture with events, s (target 3)": first_picture(window, folder)}
    figures["longest stall meanwhile, ms"] = 1000 * probe.stall
    figures["Gaussians, events"] = f"{len(view.findings.match.source):,}, {len(view.events):,}"
    settle(window)
    grid, canvas = window.panels[view.name].sidebar.events.grid, window.canvas
    lines = [grid.visualRect(grid.model().index(line, 1)).center() for line in range(6)]
    points = [canvas.pane_rect(0).center().toPoint() + QPoint(9 * step, 13 * step) for step in range(-3, 4)]
    figures["a click on the list to its picture, ms (target 100)"] = selections(
        window, view, lines, lambda place: QTest.mouseClick(grid.viewport(), left, pos=place)
    )
    figures["a click in a viewport to its picture, ms (target 100)"] = selections(
        window, view, points, lambda place: QTest.mouseClick(canvas, left, pos=place)
    )
    for layout in ("beside", "overlaid", "apart"):
        view.choose_layout(layout)
        figures[f"orbiting, {layout}, frames a second (target 20)"] = orbiting(window, probe)
    view.choose_layout("beside")
    view.sieve.update(edges="all")
    figures["orbiting with all kinds of edge, frames a second"] = orbiting(window, probe)
    view.sieve.update(edges="changed")
    view.pursuit.matcher.update(method="index")
    settle(window)
    return figures | long_list(window, view)


def long_list(window, view):
    """Matched by index to a single row, every other Gaussian is a birth."""
    state = view.findings.match.source
    window.inspector.open([state[:1], state])
    spin(0.1)
    settle(window)
    grid, seconds = window.panels[view.name].sidebar.events.grid, []
    for column in (3, 1, 0):
        began = time.perf_counter()
        view.order.update(column=column, descending=True)
        grid.viewport().repaint()
        seconds.append(time.perf_counter() - began)
        settle(window)
    return {f"sorting a list of {len(view.events):,} events, ms": 1000 * max(seconds)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--capture", default="captures/plant.splat")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["GSVIEWER_SETTINGS"] = temporary
        (folder := Path(temporary).resolve() / "pair").mkdir()
        write_pair(arguments.data / arguments.capture, arguments.seed, folder)
        # The window starts on a small scene, so that loading the libraries is not counted.
        from gsjepa.worlds.stress import stress_pair

        figures = in_window(
            lambda *given: measure(folder, *given), scene=stress_pair(), view="correspondence"
        )
    for name, value in figures.items():
        print(f"{name}: {value:.3g}" if isinstance(value, float) else f"{name}: {value}")


if __name__ == "__main__":
    main()
