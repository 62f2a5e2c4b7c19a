"""The same work on the CPU and on a CUDA GPU, in one run: forecasts and training steps.

python benchmarks/devices.py [--counts 100 10000] [--presets finetune paper]
"""

import argparse
import statistics
import tempfile
import time
from itertools import pairwise

import torch
from forecasting_speed import GROUPS, seconds

import gsjepa
from gsjepa.training.loop import train
from gsjepa.training.run_folder import Recipe
from gsjepa.training.settings import changed, preset
from gsjepa.worlds.table5 import table5

DEVICES = ("cpu", "cuda")


def forecasts(count):
    frames = list(table5(1, GROUPS, count // GROUPS, frames=16).scene)
    rounds = 5 if count < 500_000 else 1
    times = {device: seconds(gsjepa.load_model(device=device), frames, rounds) for device in DEVICES}
    times["scene on cuda too"] = seconds(gsjepa.load_model(), [g.to("cuda") for g in frames], rounds)
    return times


def step_seconds(name, batch, device):
    """The median step of a short run."""
    settings = changed(preset(name), {"steps": 30, "data": {"scenes": 64, "validation_scenes": 4}}, "here")
    settings = changed(settings, {"batch": batch * settings.batch}, "here")
    ends = []
    with tempfile.TemporaryDirectory() as folder:
        train(
            f"{folder}/run", Recipe(settings), device=device, watch=lambda _: ends.append(time.perf_counter())
        )
    return statistics.median(after - before for before, after in pairwise(ends))


def show(title, times):
    print(
        f"{title:32}", *(f"{name} {1000 * value:6.1f}" for name, value in times.items()), sep="  ", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="*", default=[100, 10_000, 100_000, 1_000_000])
    parser.add_argument("--presets", nargs="*", default=["finetune", "paper"])
    options = parser.parse_args()
    print(f"Milliseconds on {torch.get_num_threads()} threads and a {torch.cuda.get_device_name()}")
    for count in options.counts:
        show(f"compare, {count:,} Gaussians", forecasts(count))
    for name in options.presets:
        for batch in 1, 8:
            show(f"a step of {name}, {batch}x its batch", {d: step_seconds(name, batch, d) for d in DEVICES})


if __name__ == "__main__":
    main()
