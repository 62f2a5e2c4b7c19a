"""Runs every numba kernel that a first session needs, which leaves it compiled in numba's cache."""

import gsjepa
from gsjepa.worlds import DEMO_AT, demo
from gsjepa.worlds.stress import stress_pair
from gsviewer import rendering

_SMALL, _LARGE = 40, 1  # row strides of the demo: the model has a path for each


def forecast(stride: int, labelled: bool) -> None:
    """Without labels, the tracker finds the groups."""
    frames = [frame[frame.ids % stride == 0] for frame in demo()[: DEMO_AT + 5] if frame.ids is not None]
    scene = gsjepa.Trajectory(frame if labelled else frame.replace(groups=None) for frame in frames)
    comparison = gsjepa.compare(gsjepa.load_model("default", "cpu"), scene, DEMO_AT, (2, 2))
    _ = comparison.fde, comparison.se3_disagreement


def match() -> None:
    source, target = stress_pair()
    gsjepa.match(source, target, "ot")
    gsjepa.match(stress_pair(seed=1)[0], stress_pair(seed=2)[1], "ot")  # unrelated states take other kernels


if __name__ == "__main__":
    rendering.warm_up()
    forecast(_SMALL, labelled=True)
    forecast(_LARGE, labelled=False)
    match()
