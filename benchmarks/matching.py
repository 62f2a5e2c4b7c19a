"""Matching without ids: accuracy on real captures, speed against POT, and memory at a million Gaussians.

python benchmarks/matching.py DATA [accuracy] [speed] [memory]
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import gsjepa
from gsjepa.cli.tables import print_table
from gsjepa.matching import KINDS, Match, score, true_lineage
from gsjepa.worlds.densify import Changes, crop, densify, hide

# The defaults were chosen on other captures, but for the rule on clones, which the guitar prompted.
CAPTURES = ["captures/guitar.compressed.ply", "captures/skull.sog", "formats/angel_old_layout.compressed.ply"]


def nearest_neighbour(a, b):
    sources = KDTree(a.means.numpy()).query(b.means.numpy())[1]
    plan = csr_array((np.ones(len(b)), (sources, np.arange(len(b)))), (len(a), len(b)))
    return Match(a, b, plan, torch.full((len(a),), -1))


MATCHERS = {
    "ours": lambda a, b: gsjepa.match(hide(a), hide(b)),
    "ours, positions only": lambda a, b: gsjepa.match(hide(a, True), hide(b, True)),
    "nearest neighbour": nearest_neighbour,
    "paper's settings": lambda a, b: gsjepa.match(hide(a), hide(b), settings="paper"),
}


def accuracy(captures):
    for title, size, seeds in (("4,000 Gaussians", 4000, 4), ("whole captures", None, 1)):
        results = {name: [] for name in MATCHERS}
        for seed in range(1000, 1000 + seeds * len(captures)):
            capture = captures[seed % len(captures)]
            a, b = densify(crop(capture, size, seed) if size else capture, Changes.random(seed), seed=seed)
            for name, matcher in MATCHERS.items():
                scores = score(matcher(a, b), true_lineage(a, b))
                results[name].append([scores.lineage_mass, *scores.f1.values()])
        rows = [[name, *np.mean(values, 0).tolist()] for name, values in results.items()]
        rows.insert(1, ["ours, worst pair", *np.min(results["ours"], 0).tolist()])
        header = ["matcher", "lineage mass", *(f"{kind} F1" for kind in KINDS)]
        print_table(f"{title}, mean of {seeds * len(captures)} pairs", header, rows)


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def tiled(capture, count):
    """Copies of a capture side by side, cut to `count` rows."""
    rows = torch.arange(count)
    copies = capture.replace(sh=None)[rows % len(capture)]
    width = 2 * (capture.means.quantile(0.99, 0) - capture.means.quantile(0.01, 0)) * torch.tensor([1, 0, 0])
    return copies.replace(means=copies.means + (rows // len(capture))[:, None] * width)


def pair(capture, seed):
    return [hide(frame) for frame in densify(capture, Changes.random(seed), seed=seed)]


def speed(captures):
    import ot

    small = [pair(crop(capture, 4000), 2000 + seed) for seed, capture in enumerate(captures * 3)]
    large = [pair(tiled(capture, 100_000), 3000 + seed) for seed, capture in enumerate(captures)]
    for frames in small:  # compile, or load what was compiled
        gsjepa.match(*frames)

    def dense(a, b, dtype):
        cost = cdist(a.means, b.means, "sqeuclidean")
        cost = np.pad(cost / cost.max(), (0, 1), constant_values=1.2)
        cost[-1, -1] = 0
        masses = np.append(np.ones(len(a)), len(b)), np.append(np.ones(len(b)), len(a))
        problem = [values.astype(dtype) for values in (*masses, cost)]
        return seconds(lambda: ot.sinkhorn(*problem, 0.08, numItermax=200, stopThr=0, warn=False))

    peer, single = (min(dense(*frames, dtype) for frames in small[:3]) for dtype in (np.float64, np.float32))
    rows = [["POT's dense Sinkhorn alone, 200 iterations", "4,000", peer, 1.0]]
    rows.append(["the same in float32", "4,000", single, peer / single])
    for count, pairs in (("4,000", small), ("100,000", large)):
        ours = float(
            np.median([seconds(lambda a, b: gsjepa.match(a, b).events, *frames) for frames in pairs])
        )
        rows.append(["gsjepa.match, with events", count, ours, peer / ours])
    print_table("Speed", ["", "Gaussians", "seconds", "times faster than POT"], rows)


def memory(captures):
    a, b = densify(tiled(captures[0], 1_000_000), Changes())
    start = time.perf_counter()
    found = gsjepa.match(hide(a), hide(b))
    took = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    mass = score(found, true_lineage(a, b)).lineage_mass
    print_table(
        "A million Gaussians", ["seconds", "process's peak GiB", "lineage mass"], [[took, peak, mass]]
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    options = parser.parse_args()
    scenes = [gsjepa.open(options.data / name)[0] for name in CAPTURES]
    for name in options.parts or parts:
        parts[name](scenes)
