"""The same work on the CPU and on a CUDA GPU, in one run: pictures, forecasts and training steps.

python benchmarks/devices.py [CAPTURE ...] [--only pictures forecasts training]
"""

import argparse
import statistics
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

import torch
from forecasting_speed import GROUPS, seconds
from rendering import generated, milliseconds
from rendering_agreement import psnr

import gsjepa
import gsviewer
from gsjepa.training.loop import train
from gsjepa.training.run_folder import Recipe
from gsjepa.training.settings import changed, preset
from gsjepa.worlds.table5 import table5
from gsviewer.rendering import Lines, Orbit
from gsviewer.rendering.gsplat import splats
from gsviewer.rendering.look import checked_look

COUNTS = (100, 10_000, 100_000, 1_000_000)
DEVICES = ("cpu", "cuda")


def show(title, figures):
    print(f"{title:34}", *(f"{name} {value:6.1f}" for name, value in figures.items()), sep="  ", flush=True)


def picture_times(g, width, height):
    """The peer is gsplat's own call on ready tensors, with its picture brought to the CPU as bytes."""
    from gsplat import rasterization

    camera = Orbit.framing(g.means, g.scales).camera(width, height)
    draw = partial(gsviewer.render, g, camera, renderer="gsplat")
    kept = partial(draw, uploads={})
    if note := draw().note:
        raise SystemExit(note)
    ready = splats._arguments(splats.uploaded(g), checked_look(len(g), (0, 0, 0), 1, 1, None, None), camera)
    calls = {
        "cpu": partial(draw, renderer="cpu"),
        "uploaded": draw,
        "kept": kept,
        "bare gsplat": lambda: (255 * rasterization(**ready)[0].clamp(0, 1)).byte().cpu(),
        "with lines": partial(kept, overlays=[Lines(g.means[:50], g.means[-50:])]),
        "pick": partial(kept().pick, width / 2, height / 2, 4),
    }
    times = {name: milliseconds(lambda _, call=call: call(), [None], 0.15) for name, call in calls.items()}
    return times | {"dB": psnr(calls["cpu"]().rgb, draw().rgb / 255)}


def pictures(captures):
    scenes = {f"{count:,}": generated(count) for count in COUNTS}
    scenes |= {path.name: gsjepa.open(path)[0] for path in captures}
    for name, g in scenes.items():
        for width, height in (960, 540), (3840, 2160):
            show(f"{name} at {width}x{height}", picture_times(g, width, height))


def forecasts(_):
    for count in COUNTS:
        frames = list(table5(1, GROUPS, count // GROUPS, frames=16).scene)
        rounds = 5 if count < 500_000 else 2
        times = {d: 1000 * seconds(gsjepa.load_model(device=d), frames, rounds) for d in DEVICES}
        show(f"compare, {count:,} Gaussians", times)


def step_time(name, batch, device):
    """The median step of a short run."""
    changes = {"steps": 24, "batch": batch, "data": {"scenes": 64, "validation_scenes": 4}}
    recipe, ends = Recipe(changed(preset(name), changes, "the benchmark")), []
    with tempfile.TemporaryDirectory() as folder:
        train(f"{folder}/run", recipe, device=device, watch=lambda _: ends.append(time.perf_counter()))
    return 1000 * statistics.median(after - before for before, after in pairwise(ends))


def training(_):
    for name, batch in ("finetune", 32), ("finetune", 256), ("finetune", 1024), ("paper", 48):
        show(f"a step of {name}, batch {batch}", {d: step_time(name, batch, d) for d in DEVICES})


PARTS = {"pictures": pictures, "forecasts": forecasts, "training": training}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captures", type=Path, nargs="*")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    print(f"Milliseconds on {torch.get_num_threads()} threads and a {torch.cuda.get_device_name()}")
    for part in options.only:
        PARTS[part](options.captures)


if __name__ == "__main__":
    main()
