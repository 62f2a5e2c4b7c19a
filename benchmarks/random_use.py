"""Drives the window with seeded random actions: exceptions, stale pictures, stalls and growth in memory.

    python benchmarks/random_use.py [--actions 2000] [--seed 0] [SCENE ...]

It opens the demos, frames with no ids, a broken sequence, an empty frame, a sequence of 100,000 Gaussians, a
frame of 1,000,000 and any SCENE, and may fine-tune on each. Without a display, use xvfb-run. The seed fixes
the choices, but not how far the background work has got at each.
"""

import argparse
import gc
import logging
import os
import sys
import tempfile
import time
import weakref
from pathlib import Path

import psutil
import torch
from PySide6.QtCore import Qt, QTimer
from random_user import RandomUser, spin

import gsjepa
from gsjepa.worlds import demo
from gsjepa.worlds.densify import hide
from gsviewer.inspection.memory import share_one_heap
from gsviewer.inspection.saved_view import DEMOS

ROUND = 50  # actions between checks of the picture
RESTS = 8  # in a run
STALL = 0.1


def crowd(frame, side):
    """`side` times `side` copies of a frame, on a grid."""
    copy = torch.arange(side**2).repeat_interleave(len(frame))
    many = frame.replace(extras={})[torch.arange(len(frame)).repeat(side**2)]
    place = torch.stack([copy % side, 0 * copy, copy // side], 1)
    return many.replace(means=many.means + 3.2 * place, ids=many.ids + 10_000 * copy)


def scenes_in(folder):
    toys = demo()
    scenes = {
        "toys.gstraj": lambda: toys[:16],
        "anonymous": lambda: [hide(frame) for frame in toys[10:22]],
        "broken": lambda: toys[:12],
        "single.ply": lambda: toys[0],
        "crowd.gstraj": lambda: [crowd(frame, 4) for frame in toys[10:22]],
        "million.ply": lambda: crowd(toys[20], 12),
    }
    for name, make in scenes.items():
        gsjepa.save(make(), folder / name)
    (folder / "broken/frame_00005.ply").write_text("ply\n")
    return [*(folder / name for name in (*scenes, "missing.ply")), toys[0][:0], *DEMOS.values()]


def megabytes():
    return psutil.Process().memory_info().rss / 2**20


def memory_at_rest(user):
    """What is open decides the memory in use, so growth shows only between like states."""
    user.doing = "open"
    user.inspector.open(user.scenes[0])
    user.wait()
    user.inspector.choose_view("paths")
    user.wait()
    spin(1500)
    return megabytes()


def drive(user, actions):
    """Returns the faults, the stalls, the memory after each round and at rest, and the inspectors alive."""
    faults, stalls, memory, rested, inspectors = [], [], [], [memory_at_rest(user)], weakref.WeakSet()
    beaten = [time.perf_counter(), time.thread_time()]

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
        inspectors.add(user.inspector)
        user.act()
        beat()
        if done % ROUND == 0:
            faults += [f"a stale picture in {pane.title}, by action {done}" for pane in user.stale_panes()]
            memory.append(megabytes())
            beat()
        if done % max(actions // RESTS, ROUND) == 0:
            rested.append(memory_at_rest(user))
    return faults, stalls, memory, rested, inspectors


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scenes", nargs="*", type=Path)
    parser.add_argument("--actions", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    share_one_heap()  # as the command does
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GSVIEWER_SETTINGS"] = folder
        user = RandomUser(arguments.seed, scenes_in(Path(folder)) + arguments.scenes, folder, "default")
        user.wait()  # start-up is timed in window.py
        faults, stalls, memory, rested, inspectors = drive(user, arguments.actions)
        user.close_window()
        gc.collect()
    # Closing hides the window at once and then waits for its workers, so there is nothing left to freeze.
    closing = [stall for stall in stalls if stall[2] == "close"]
    stalls = sorted(set(stalls) - set(closing), reverse=True)
    print(*faults, f"{arguments.actions:,} actions, {len(faults)} faults", sep="\n")
    print(f"Stalls over {1000 * STALL:.0f} ms: {sum(stall[0] > STALL for stall in stalls)}. The longest:")
    for wall, own, doing in stalls[:15]:
        print(f"{1000 * wall:6.0f} ms, {1000 * own:4.0f} of them computing: {doing}")
    print(f"{len(closing)} closings and new windows: at most {1000 * max(closing, default=[0])[0]:.0f} ms")
    print("MiB at rest on the first scene, from start to end:", *(f"{it:.0f}" for it in rested))
    print(f"MiB at most, after a round: {max(memory, default=0):.0f}")
    print("Closed windows still in memory:", len(inspectors))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
