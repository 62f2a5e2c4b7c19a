"""What the benchmarks of the two views share: a stopwatch on the window, a user's hand, and the table."""

import argparse
import os
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from window import spin

SIZES = {"100": 100, "10k": 10_000, "100k": 100_000, "1M": 1_000_000}


class Stopwatch:
    """For each feature, the waits until all of it is shown, and the GUI thread's longest stall."""

    def __init__(self, window, probe):
        self.window, self.probe = window, probe
        self.waits, self.stalls, self.notes = defaultdict(list), defaultdict(float), {}

    def time(self, feature, act, shown=None):
        """With `shown`, the wait ends at the first picture for one of whose contents it holds."""
        self.rest()
        self.probe.reset()
        began = time.perf_counter()
        act()
        assert not (shown and any(map(shown, self._contents()))), f"{feature}: an old picture passes for new"
        while shown and not any(map(shown, self._contents())):
            spin(0.001)
        ended = self._paint() if shown else self.rest()
        self.rest()
        self.waits[feature].append(1000 * (ended - began))
        self.stalls[feature] = max(self.stalls[feature], 1000 * self.probe.stall)

    def rate(self, feature, act):
        """Pictures a second, for as long as `act` takes."""
        self.rest()
        self.probe.reset()
        began = time.perf_counter()
        act()
        rate = len(self.probe.pictures) / (time.perf_counter() - began)
        self.notes[feature] = f"{rate:.0f}/s ({1000 * self.probe.stall:.0f})"

    def rest(self):
        """Waits until no job, flight or plot is under way, and returns when the last of them was painted."""
        from gsviewer.ui.plots import Plot

        session = self.window.inspector.session
        plots = self.window.findChildren(Plot)
        while session.jobs.busy or session.moving.value or any(plot.pending for plot in plots):
            spin(0.001)
        ended = self._paint()
        spin(0.005)
        return ended

    def cells(self):
        timed = {
            feature: f"{statistics.median(waits):,.0f} ({self.stalls[feature]:.0f})"
            for feature, waits in self.waits.items()
        }
        return timed | self.notes

    def _contents(self):
        exposure = self.window.inspector.stage.exposure.value
        return [it.content for it in exposure.scenery.drawings if it.content] if exposure else []

    def _paint(self):
        spin(0)
        return time.perf_counter()


def click(widget, place=None):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=place or widget.rect().center())


def click_line(grid, line):
    click(grid.viewport(), grid.visualRect(grid.model().index(line, 1)).center())


def click_plot(plot, x, y):
    click(plot.widget.viewport(), plot.pixel_of(x, y))


def click_gaussian(window):
    """One that the first viewport shows."""
    rows = window.inspector.stage.exposure.value.pictures[0].rows
    down, across = (places[len(places) // 2] for places in (rows >= 0).nonzero())
    click(window.canvas, QPointF(across, down).toPoint())


def capture(data, count, seed):
    """A piece of a real capture with harmonics, or copies of all of it side by side."""
    import torch

    import gsjepa
    from gsjepa.worlds.densify import crop

    whole = gsjepa.open(data / "captures/playbot")[0]
    if count <= len(whole):
        return crop(whole, count, seed)
    rows, width = torch.arange(count), whole.means[:, 0].max() - whole.means[:, 0].min()
    copies = whole[rows % len(whole)]
    return copies.replace(means=copies.means + (rows // len(whole))[:, None] * torch.tensor([width, 0, 0]))


def main(description, cases, run):
    """Prints a column for each case, from `run(case, data, seed)`."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as settings:
        os.environ["GSVIEWER_SETTINGS"] = settings
        columns = {case: run(case, arguments.data, arguments.seed) for case in arguments.only}
    print("Median milliseconds of waiting, and in brackets the longest stall of the GUI thread.")
    print(f"{'':48}" + "".join(f"{case:>17}" for case in columns))
    for feature in dict.fromkeys(feature for column in columns.values() for feature in column):
        print(f"{feature:48}" + "".join(f"{column.get(feature, ''):>17}" for column in columns.values()))
