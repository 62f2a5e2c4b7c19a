"""The two states that a pairing names. They are read in the background."""

from collections.abc import Callable, Hashable
from dataclasses import astuple, dataclass, field
from functools import partial, reduce
from operator import matmul
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gsjepa
from gsjepa.errors import InputError
from gsviewer.inspection.views.correspondence.choices import FRAME, Pairing, Stress

if TYPE_CHECKING:
    from gsjepa import Comparison, Gaussians, Trajectory


@dataclass(frozen=True)
class State:
    title: str
    detail: str
    key: Hashable  # equal for equal Gaussians
    load: "Callable[[], Gaussians]" = field(compare=False)
    frame: int | None = None  # the recorded frame that it is
    origin: int | None = None  # the recorded frame whose rows it has


Pair = tuple[State, State]


def recorded(scene: "Trajectory", frame: int, title: str = "") -> State:
    return State(title, f"frame {frame}", frame, partial(scene.__getitem__, frame), frame, frame)


def paired(pairing: Pairing, scene: "Trajectory", frame: int, comparison: "Comparison | None") -> Pair:
    """Raises `InputError` if either does not exist at this frame."""
    if pairing.recorded:
        if len(scene) == 1:
            raise InputError(
                f"{scene.name} has one frame, and matching needs two states. "
                "Open a sequence or two files, or choose a file under To."
            )
        titles = ("Before", "After") if pairing.gap > 0 else ("From", "To")
        return recorded(scene, frame, titles[0]), recorded(scene, frame + pairing.gap, titles[1])

    def state(choice: str | Path, title: str) -> State:
        if isinstance(choice, Path):
            return State(title, choice.name, (choice, _written(choice)), partial(_read, choice))
        if choice == FRAME:
            if frame >= len(scene):
                raise InputError(f"{scene.name} ends before frame {frame}. Step back, or shorten the route.")
            return recorded(scene, frame, "Truth" if pairing.forecast else title)
        assert comparison
        step = next(step for step in comparison.steps if step.frame == frame)
        detail = f"+{step.horizon}, frame {frame}"
        return State(
            choice.capitalize(), detail, (step, choice), lambda: getattr(step, choice), None, comparison.at
        )

    return state(pairing.source, "From"), state(pairing.target, "To")


def stressed(stress: Stress) -> Pair:
    def state(title: str, detail: str, index: int) -> State:
        return State(title, detail, (stress, index), lambda: stress_scene(stress)[index])

    detail = f"{stress.condition}, severity {stress.severity:g}, dropout {stress.dropout:g}"
    return state("Before", "", 0), state("After", detail, 1)


def stress_scene(stress: Stress) -> "Trajectory":
    from gsjepa.worlds.stress import stress_pair

    return gsjepa.Trajectory(stress_pair(*astuple(stress)), name="The stress test", up="+y")


def lineage_of(pair: Pair, scene: "Trajectory", source: "Gaussians", target: "Gaussians") -> Any:
    """(N, N') the true edges, or None where they are not recorded."""
    from gsjepa.matching import true_lineage

    start, end = pair[0].origin, pair[1].origin
    if start is None or end is None:
        return true_lineage(source, target)
    # A frame records only its rows' parents, so ancestors further back are found step by step.
    steps = []
    for frame in range(min(start, end), max(start, end)):
        if (step := true_lineage(scene[frame], scene[frame + 1])) is None:
            return None
        steps.append(step)
    if not steps:
        return None
    lineage = reduce(matmul, steps).minimum(1)
    lineage = lineage if start < end else lineage.T.tocsr()
    lineage.resize(len(source), len(target))  # a model may append rows
    return lineage


def _written(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def _read(path: Path) -> "Gaussians":
    scene = gsjepa.open(path)
    if len(scene) != 1:
        raise InputError(f"{path} has {len(scene)} frames; open it as the scene, or choose a file of one.")
    return scene[0]
