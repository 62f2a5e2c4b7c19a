"""Times the real window: start, playback, dragging, stalls of the event loop, and idling.

    python benchmarks/window.py DATA [--model NAME] [--only start first play drag]

DATA holds sequences/tiger, captures/plant.splat and captures/playbot. Without a display, use xvfb-run.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

SIZE = (1366, 730)


class Probe:
    """Notes each picture that the window paints, and the longest wait of a 2 ms timer."""

    def __init__(self, window):
        from PySide6.QtCore import QEvent, QObject, Qt, QTimer

        probe = self

        class Watcher(QObject):
            def eventFilter(self, watched, event):
                if event.type() == QEvent.Type.Paint:
                    probe.painted()
                return False

        self.window, self.first_paint, self.torch_at_first_paint, self._last = window, None, None, None
        self._watcher = Watcher()
        window.canvas.installEventFilter(self._watcher)
        self.timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=self._beat)
        self.timer.start()
        self.reset()

    def reset(self):
        self.pictures, self.stall, self._beaten = [], 0.0, time.perf_counter()

    def painted(self):
        if self.first_paint is None:
            self.first_paint, self.torch_at_first_paint = time.time(), "torch.nn" in sys.modules
            self.reset()
        exposure = self.window.inspector.stage.exposure.value
        if exposure is not None and exposure is not self._last:
            self._last = exposure
            self.pictures.append((time.time(), exposure.draft))

    def _beat(self):
        now = time.perf_counter()
        self.stall, self._beaten = max(self.stall, now - self._beaten), now


def spin(seconds):
    from PySide6.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def settle(window):
    spin(0.02)
    while window.inspector.session.jobs.busy or not window.inspector.stage.exposure.value:
        spin(0.02)
    spin(0.02)


def in_window(measure, **options):
    """Runs `measure` in the window's own event loop, as the command sets it up."""
    from gsviewer.inspection.choices import Options
    from gsviewer.inspection.memory import share_one_heap
    from gsviewer.ui.display import why_no_display

    share_one_heap()
    if why := why_no_display(lambda: import_module("gsviewer.inspection.inspector")):
        sys.exit(f"{why}; use xvfb-run.")
    from PySide6.QtCore import QTimer

    from gsviewer.ui.launch import open_window, own_event_loop

    window = open_window(Options(**options))
    window.inspector.refused.connect(lambda problem: QTimer.singleShot(0, lambda: sys.exit(problem)))
    window.resize(*SIZE)
    probe = Probe(window)
    with own_event_loop():
        settle(window)
        figures = measure(window, probe)
    window.close()
    return figures


def swaying(path, copies, frames):
    """A capture, repeated side by side, in which every Gaussian moves in every frame."""
    import torch

    import gsjepa

    g = gsjepa.open(path)[0]
    rows = len(g)
    g = g[torch.arange(copies * rows) % rows]
    size = (g.means.amax(0) - g.means.amin(0)).max()
    means = g.means + (torch.arange(len(g)) // rows)[:, None] * torch.tensor([size, 0, 0])
    phase = 4 * means[:, 1:2] / size
    ids, groups = torch.arange(len(g)), (2 * (phase[:, 0] - phase.min())).long()
    return gsjepa.Trajectory(
        g.replace(means=means + 0.03 * size * torch.sin(phase + 0.3 * t), ids=ids, groups=groups)
        for t in range(frames)
    )


def start(data, model, began):
    import gsviewer.cli.app  # noqa: F401 - the command's own imports count

    def measure(window, probe):
        return {
            "window shown, s (target 2)": probe.first_paint - began,
            "torch had loaded by then": probe.torch_at_first_paint,
            "first picture, s": probe.pictures[0][0] - began,
            "forecast shown, s": probe.pictures[-1][0] - began,
            "longest stall, ms": 1000 * probe.stall,
        }

    return in_window(measure, scene=data / "sequences/tiger", model=model)


def first(data, model, began):
    """The same start, with no kernel compiled yet."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        return start(data, model, began)


def play(data, model, began):
    def measure(window, probe):
        inspector = window.inspector
        inspector.playback.set_rate(120)
        inspector.playback.toggle()
        spin(0.5)
        probe.reset()
        spin(4)
        figures = {
            "Gaussians in all three viewports": inspector.stage.exposure.value.count,
            "frames a second (target 20)": len(probe.pictures) / 4,
            "renderer's time a frame, ms": 1000 * inspector.stage.exposure.value.seconds,
            "longest stall, ms (target 50)": 1000 * probe.stall,
        }
        inspector.playback.toggle()
        settle(window)
        probe.reset()
        asked = time.time()
        inspector.session.forecasting.choose_route("2+2+4")
        settle(window)
        figures["new route to picture, ms"] = 1000 * (probe.pictures[-1][0] - asked)
        figures["longest stall meanwhile, ms"] = 1000 * probe.stall
        probe.timer.stop()
        spin(1.5)  # it gives memory back after a second
        used = time.process_time()
        spin(2)
        return figures | {"idle CPU, % of a core": 100 * (time.process_time() - used) / 2}

    scene = swaying(data / "captures/plant.splat", 1, 16)
    return in_window(measure, scene=scene, model=model, at=7, partition=(1,) * 8)


def drag(data, model, began):
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    def measure(window, probe):
        canvas, middle = window.canvas, window.canvas.rect().center()
        full = window.inspector.stage.exposure.value
        probe.reset()
        QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=middle)
        pressed = time.time()
        while (now := time.time() - pressed) < 4:
            QTest.mouseMove(canvas, middle + QPoint(round(200 * math.sin(2 * now)), round(20 * now)))
            spin(0.008)
        rate, released = len(probe.pictures) / 4, time.time()
        QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=middle)
        settle(window)
        return {
            "Gaussians": full.count,
            "frames a second while dragging": rate,
            "sharp again after, ms": 1000
            * (next(t for t, draft in probe.pictures if t > released and not draft) - released),
            "longest stall, ms": 1000 * probe.stall,
        }

    return in_window(measure, scene=swaying(data / "captures/playbot", 2, 1))


CASES = {"start": start, "first": first, "play": play, "drag": drag}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--began", type=float, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.began:
        print(json.dumps(CASES[arguments.only[0]](arguments.data, arguments.model, arguments.began)))
        return
    with tempfile.TemporaryDirectory() as settings:
        for case in arguments.only:  # each in a fresh process
            command = [sys.executable, __file__, arguments.data, "--model", arguments.model, "--only", case]
            environment = os.environ | {"GSVIEWER_SETTINGS": settings}
            output = subprocess.check_output([*command, "--began", str(time.time())], env=environment)
            print(case)
            for name, value in json.loads(output).items():
                print(
                    f"  {name:36}{value:>10.2f}" if isinstance(value, float) else f"  {name:36}{value!s:>10}"
                )


if __name__ == "__main__":
    main()
