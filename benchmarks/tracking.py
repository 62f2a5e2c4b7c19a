"""Tracking shuffled frames without ids: how many ids survive five steps, and how well the parts are found.

python benchmarks/tracking.py DATA [accuracy] [speed]
"""

import argparse
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from matching import CAPTURES, seconds, tiled
from scipy.special import comb
from scipy.stats.contingency import crosstab

import gsjepa
from gsjepa.cli.tables import print_table
from gsjepa.worlds.bvh import read_bvh
from gsjepa.worlds.densify import Changes, crop, densify, densify_sequence, hide
from gsjepa.worlds.mocap import body

SHUFFLE_ONLY = Changes(position_noise=0, attribute_noise=0).without_events()


def adjusted_rand_index(first, second):
    table = crosstab(first, second).count
    together, rows, columns = (comb(counts, 2).sum() for counts in (table, table.sum(1), table.sum(0)))
    chance = rows * columns / comb(len(first), 2)
    return float((together - chance) / ((rows + columns) / 2 - chance))


def measure(name, truth, positions_only=False, has_parts=True):
    start = time.perf_counter()
    tracked = gsjepa.track(truth.with_frames([hide(frame, positions_only) for frame in truth]))
    took = (time.perf_counter() - start) / (len(truth) - 1)
    _, first, last = np.intersect1d(truth[0].ids, truth[-1].ids, return_indices=True)
    kept = float((tracked[0].ids[first] == tracked[-1].ids[last]).float().mean())
    parts = adjusted_rand_index(truth[-1].groups.numpy(), tracked[-1].groups.numpy()) if has_parts else None
    return [name, f"{len(truth[0]):,}", kept, parts, len(tracked[-1].groups.unique()), took]


def accuracy(data):
    rows = []
    for seed, name in enumerate(CAPTURES, 4000):
        capture, changes = crop(gsjepa.open(data / name)[0], 20_000), replace(Changes.random(seed), parts=5)
        title = Path(name).name.split(".")[0]
        rows.append(measure(f"{title}, five parts", densify(capture, changes.without_events(), 6, seed)))
        rows.append(measure(f"{title}, five parts and events", densify(capture, changes, 6, seed)))

    tiger = gsjepa.open(data / "sequences/tiger")[:6]
    orders = [np.random.default_rng(index).permutation(len(frame)) for index, frame in enumerate(tiger)]
    shuffled = tiger.with_frames(
        [f[order].replace(ids=order) for f, order in zip(tiger, orders, strict=True)]
    )
    rows.append(measure("tiger", shuffled, has_parts=False))
    rows.append(measure("tiger, positions only", shuffled, True, has_parts=False))
    person = densify_sequence(
        body(read_bvh(sorted((data / "motion/cmu").glob("*.bvh"))[45]), 100)[30:36], SHUFFLE_ONLY
    )
    rows += [measure("mocap body", person), measure("mocap body, positions only", person, True)]
    header = ["scene", "Gaussians", "ids kept", "adjusted Rand index", "groups", "seconds a step"]
    print_table("Five steps, shuffled", header, rows)

    monkey = gsjepa.open(data / "sequences/monkey")
    events = sum(len(gsjepa.match(a, b).events) for a, b in pairwise(monkey))
    print_table("monkey, where nothing is born or dies", ["pairs", "events"], [[len(monkey) - 1, events]])
    comparison = gsjepa.compare(gsjepa.load_model("constant-velocity"), monkey, at=4, partition=(1, 1))
    matched = 1 - float(comparison.truth_match.unmatched_source.mean())
    errors = [comparison.fde[name] for name in ("static", "constant_velocity")]
    print_table(
        "monkey, frame 4 to 6", ["matched", "static error", "constant velocity's"], [[matched, *errors]]
    )


def speed(data):
    capture = tiled(gsjepa.open(data / CAPTURES[0])[0], 100_000)
    shuffled = densify(capture, Changes().without_events(), 9)
    frames = [frame[frame.ids.argsort()] for frame in shuffled]
    scenes = {
        "ids and groups": frames,
        "rows that are identities": list(map(hide, frames)),
        "nothing": list(map(hide, shuffled)),
    }
    gsjepa.track([frame[:1000] for frame in scenes["nothing"][:2]])  # loads the kernels
    rows = []
    for name, scene in scenes.items():
        tracker = gsjepa.Tracker(gsjepa.Trajectory(scene))
        step = seconds(gsjepa.track, scene) / (len(scene) - 1)
        rows.append([name, seconds(tracker.history, 7, 8), seconds(tracker.match, 7, 8), step])
    header = ["given", "history of 8", "match", "a step of track"]
    print_table("Tracking 100,000 Gaussians, seconds", header, rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.data)
