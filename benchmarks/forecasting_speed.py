"""Time and memory of `compare` on tracked Gaussians that all move: both routes, horizon 8, scored.

python benchmarks/forecasting_speed.py [COUNT...] [--model M]

Each size runs in a process of its own. The peer is constant velocity through the same call.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time

import gsjepa
from gsjepa import Trajectory
from gsjepa.worlds.table5 import table5

GROUPS = 10


def seconds(model: gsjepa.Forecaster, frames: list[gsjepa.Gaussians], rounds: int) -> float:
    """The median after a first call, on frames that have cached nothing."""
    times = []
    for _ in range(rounds + 1):
        scene = Trajectory(frame.replace() for frame in frames)
        start = time.perf_counter()
        found = gsjepa.compare(model, scene, 7, (4, 4))
        assert found.fde and len(found.se3_disagreement) == GROUPS
        times.append(time.perf_counter() - start)
        del found
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("counts", type=int, nargs="*", default=[100, 10_000, 100_000, 1_000_000])
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    if len(arguments.counts) > 1:
        for count in arguments.counts:
            subprocess.run([sys.executable, __file__, str(count), "--model", arguments.model], check=True)
        return
    (count,) = arguments.counts
    frames = list(table5(1, GROUPS, count // GROUPS, frames=16).scene)
    rounds = 5 if count < 500_000 else 1
    ours, peer = (
        seconds(gsjepa.load_model(name, "cpu"), frames, rounds)
        for name in (arguments.model, "constant-velocity")
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{count:>9,} Gaussians: {ours:6.3f} s, {ours / peer:4.1f}x constant velocity, {peak:.2f} GiB in all"
    )


if __name__ == "__main__":
    main()
