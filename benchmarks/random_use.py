"""Drives the window with seeded random actions: exceptions, stale pictures, stalls and growth in memory.

    python benchmarks/random_use.py [--actions 2000] [--seed 0] [SCENE ...]

It opens the demos, frames with no ids, a broken sequence, an empty frame and any SCENE. Without a display,
use xvfb-run. The seed fixes the choices, but not how far the background work has got at each.
"""

import argparse
import gc
import logging
import os
import sys
import tempfile
import time
from pathlib import Path

import psutil
from PySide6.QtCore import Qt, QTimer
from random_user import RandomUser, spin

import gsjepa
from gsjepa.worlds import demo
from gsjepa.worlds.densify import hide
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.saved_view import DEMOS
from gsviewer.ui.launch import own_event_loop

ROUND = 50  # actions between checks of the picture
STALL = 0.1


def scenes_in(folder):
    toys = demo()
    gsjepa.save(toys[:16], folder / "toys.gstraj")
    gsjepa.save([hide(frame) for frame in toys[10:22]], folder / "anonymous")
    gsjepa.save(toys[:12], folder / "broken")
    (folder / "broken/frame_00005.ply").write_text("ply\n")
    gsjepa.save(toys[0], folder / "single.ply")
    names = "toys.gstraj", "anonymous", "broken", "single.ply", "missing.ply"
    return [*(folder / name for name in names), toys[0][:0], *DEMOS.values()]


def drive(user, actions):
    """Returns the faults, the stalls and the memory in use after each round."""
    faults, stalls, memory, beaten = [], [], [], [time.perf_counter(), time.thread_time()]

    def beat():
        now = time.perf_counter(), time.thread_time()
        if user.doing != "checking" and now[0] - beaten[0] > STALL / 2:
            stalls.append((now[0] - beaten[0], now[1] - beaten[1], user.doing))
        beaten[:] = now

    logging.getLogger("gsviewer").addFilter(
        lambda record: faults.append(f"an exception, on {user.doing}") or True
    )
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=beat)
    timer.start()
    for done in range(1, actions + 1):
        user.act()
        if done % ROUND == 0:
            faults += [f"a stale picture in {pane.title}, by action {done}" for pane in user.stale_panes()]
            memory.append(psutil.Process().memory_info().rss / 2**20)
            beat()
    return faults, stalls, memory


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scenes", nargs="*", type=Path)
    parser.add_argument("--actions", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, own_event_loop():
        os.environ["GSVIEWER_SETTINGS"] = folder
        user = RandomUser(arguments.seed, scenes_in(Path(folder)) + arguments.scenes, folder, "default")
        user.stale_panes()  # start-up is timed in window.py
        faults, stalls, memory = drive(user, arguments.actions)
        user.window.close()
        spin(50)
        gc.collect()
    # Closing hides the window at once and then waits for its workers, so there is nothing left to freeze.
    closing = [stall for stall in stalls if stall[2] == "close"]
    stalls = sorted(set(stalls) - set(closing), reverse=True)
    print(*faults, f"{arguments.actions:,} actions, {len(faults)} faults", sep="\n")
    print(f"Stalls over {1000 * STALL:.0f} ms: {sum(stall[0] > STALL for stall in stalls)}. The longest:")
    for wall, own, doing in stalls[:15]:
        print(f"{1000 * wall:6.0f} ms, {1000 * own:4.0f} of them computing: {doing}")
    print(f"{len(closing)} closings and new windows: at most {1000 * max(closing, default=[0])[0]:.0f} ms")
    quarter = max(len(memory) // 4, 1)
    print(
        "Peak MiB by quarter:",
        *(f"{max(memory[at : at + quarter]):.0f}" for at in range(0, len(memory), quarter)),
    )
    print("Closed windows still in memory:", sum(isinstance(it, Inspector) for it in gc.get_objects()) - 1)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
