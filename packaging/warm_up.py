"""Does each job once, which leaves its numba kernels compiled in numba's cache."""

import compileall
from pathlib import Path

import torch

import gsjepa
import gsviewer
from gsjepa.forecast.evaluation import evaluate
from gsjepa.worlds import DEMO_AT, demo
from gsjepa.worlds.stress import stress_pair
from gsviewer import rendering

_SMALL, _LARGE = 40, 1  # row strides of the demo: the model has a path for each


def forecast(stride: int, labelled: bool) -> None:
    """Without labels, the tracker finds the groups."""
    frames = [frame[frame.ids % stride == 0] for frame in demo()[: DEMO_AT + 5] if frame.ids is not None]
    scene = gsjepa.Trajectory(
        frame.replace(sh=torch.ones(len(frame), 15, 3), groups=frame.groups if labelled else None)
        for frame in frames
    )
    model = gsjepa.load_model("default", "cpu")
    comparison = gsjepa.compare(model, scene, DEMO_AT, (2, 2))
    _ = comparison.fde, comparison.se3_disagreement, comparison.composed.sh
    evaluate(model, [scene], [(2, 2)], at=[DEMO_AT])
    gsjepa.track(scene[-6:])


def match() -> None:
    source, target = stress_pair()
    gsjepa.match(source, target, "ot")
    gsjepa.match(stress_pair(seed=1)[0], stress_pair(seed=2)[1], "ot")  # unrelated states take other kernels


if __name__ == "__main__":
    # pip does not compile a checkout, and a Python told to write no bytecode would do it at every start.
    for package in (gsjepa, gsviewer):
        compileall.compile_dir(Path(*package.__path__), quiet=1)
    rendering.warm_up()
    forecast(_SMALL, labelled=True)
    forecast(_LARGE, labelled=False)
    match()
