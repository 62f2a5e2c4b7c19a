"""What the view gives the rest of the window: its keys, its files and its entry on the start screen."""

from functools import partial
from typing import TYPE_CHECKING

from gsviewer.inspection.views.correspondence.choices import DUSTBIN, LAYOUTS, Stress
from gsviewer.inspection.views.correspondence.findings import Findings
from gsviewer.inspection.views.correspondence.states import stress_scene
from gsviewer.inspection.views.correspondence.tables import DUSTBIN_TOTALS, dustbin_table
from gsviewer.inspection.views.offers import Command, Demo, Export, Writer

if TYPE_CHECKING:
    from gsviewer.inspection.views.correspondence.view import CorrespondenceView

STRESS_TEST = Demo(
    "stress-test",
    "The stress test",
    "The paper's test of matching: 24 Gaussians that split, merge, die and lose their ids.",
    partial(stress_scene, Stress()),
    state={"stress": {}},
)


def commands(view: "CorrespondenceView") -> tuple[Command, ...]:
    def next_layout() -> None:
        layouts = list(LAYOUTS)
        view.choose_layout(layouts[(layouts.index(view.arrangement.value.layout) + 1) % len(layouts)])

    return (
        Command("Next Event", "N", partial(view.step, 1)),
        Command("Previous Event", "P", partial(view.step, -1)),
        Command("Next Layout", "V", next_layout),
        Command(
            "Dustbin Colours", "D", lambda: view.show_dustbin(view.session.look.value.colour_by != DUSTBIN)
        ),
        Command("Lineage Graph", "G", lambda: view.lineage_shown.set(not view.lineage_shown.value)),
    )


def exports(view: "CorrespondenceView", findings: Findings) -> tuple[Export, ...]:
    from gsjepa.matching.export import write_events, write_plan
    from gsviewer.inspection.exporting.files import write_csv

    def capture_totals() -> Writer:
        return partial(write_csv, dustbin_table(view.findings or findings))

    # Once there are groups, this is one of the view's tables.
    totals = Export.deferred(DUSTBIN_TOTALS, ".csv", view.pursuit.find_groups, capture_totals)
    return (
        Export("Events", ".csv", lambda path, progress: write_events(findings.match, path)),
        Export("Sparse plan", ".npz", lambda path, progress: write_plan(findings.match, path)),
        *(() if findings.grouped else (totals,)),
    )
