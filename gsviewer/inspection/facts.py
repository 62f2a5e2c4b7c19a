"""What there is to say about the selection."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gsviewer.inspection.tables import number

if TYPE_CHECKING:
    from gsjepa import Gaussians

_MOST_VALUES = 6


@dataclass(frozen=True)
class Fact:
    name: str
    text: str
    meaning: str


def gaussian_facts(gaussians: "Gaussians", row: int, pane: str) -> tuple[Fact, ...]:
    """`pane` says whose row it is, where there is more than one."""

    def label(labels: Any) -> str:
        return "none" if labels is None or labels[row] < 0 else str(int(labels[row]))

    # Far from the origin, three digits would not tell one Gaussian from the next.
    mean, size = gaussians.means[row].tolist(), float(gaussians.scales[row].abs().max())
    places = int(np.clip(1 - np.floor(np.log10(size or 1e-3)), 0, 9))
    facts = [
        Fact(
            "row",
            f"{row} in {pane}" if pane else str(row),
            "Its row in this frame, as in the file, counted from 0.",
        ),
        Fact("id", label(gaussians.ids), "What follows it from frame to frame."),
        Fact("group", label(gaussians.groups), "Its motion group: Gaussians that move as one body."),
        Fact("mean", "  ".join(f"{value:.{places}f}" for value in mean), "Its centre: x, y and z."),
        Fact("scales", _numbers(gaussians.scales[row]), "Standard deviations along its own three axes."),
        Fact("opacity", _numbers(gaussians.opacities[row]), "From 0 to 1, before the opacity slider."),
    ]
    if gaussians.existence is not None:
        facts.append(
            Fact("existence", _numbers(gaussians.existence[row]), "The belief that it exists, 0 to 1.")
        )
    extras = [
        Fact(name, _numbers(values[row]), "An extra column.") for name, values in gaussians.extras.items()
    ]
    return (*facts, *extras)


def group_facts(gaussians: "Gaussians", group: int) -> tuple[Fact, ...]:
    size = 0 if gaussians.groups is None else int(((gaussians.groups == group) & gaussians.active).sum())
    return (
        Fact("group", str(group), "The selected motion group. The others are faded."),
        Fact("Gaussians", number(size), "How many it has in this frame."),
    )


def _numbers(values: Any) -> str:
    listed = values.flatten().tolist()
    return "  ".join(map(number, listed[:_MOST_VALUES])) + " …" * (len(listed) > _MOST_VALUES)
