"""The Paths view's entries on the start screen."""

from typing import TYPE_CHECKING

from gsviewer.inspection.demo import Demo

if TYPE_CHECKING:
    from gsjepa import Trajectory


def _table5() -> "Trajectory":
    from gsjepa.worlds.table5 import paper_world

    scene = paper_world()
    scene.up = "+y"
    return scene


DEMOS = (
    Demo(
        "paper-pair",
        "paper against paper-endpoint",
        "The paper's model, trained with and without composition, on a generated Table 5 scene.",
        _table5,
        model="paper",
        at=7,
        partition=(2, 2, 4),
        state={"against": "paper-endpoint", "disagreement": True},
    ),
)
