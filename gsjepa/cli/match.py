"""`gsjepa match`."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from gsjepa.cli.options import Json
from gsjepa.cli.running import progress_bar
from gsjepa.errors import InputError

if TYPE_CHECKING:
    from gsjepa.scene import Gaussians, Trajectory


def match(
    a: Annotated[str, Argument(help="The first state: a file, or a sequence.")],
    b: Annotated[str | None, Argument(help="The second. Without it, A's next frame is taken.")] = None,
    at: Annotated[int | None, Option(help="The frame of A, if it is a sequence.")] = None,
    to: Annotated[int | None, Option(help="The frame of B, or the later frame of A.")] = None,
    method: Annotated[str, Option(help="hybrid (ids first), ot (no ids) or index (row by row).")] = "hybrid",
    preset: Annotated[str, Option(help="default, or paper for the published settings.")] = "default",
    entropy: Annotated[float | None, Option(help="How soft the plan is.")] = None,
    dustbin_cost: Annotated[float | None, Option(help="The cost of leaving a row unmatched.")] = None,
    events: Annotated[Path | None, Option(help="Write the events to this CSV file.")] = None,
    plan: Annotated[
        Path | None, Option(help="Write the plan to this .npz, for scipy.sparse.load_npz.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say which Gaussians became which, and list the splits, merges, births and deaths."""
    from gsjepa import io, matching
    from gsjepa.matching.export import summary, write_events, write_plan
    from gsjepa.matching.settings import method_named, preset_named

    chosen = {"entropy": entropy, "dustbin_cost": dustbin_cost}
    overrides: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    settings, how = replace(preset_named(preset), **overrides), method_named(method)
    for output in filter(None, (events, plan)):
        io.refuse_overwriting([a, b or a], str(output))
    if b is None:
        at = at or 0
        to = at + 1 if to is None else to
    first = io.open(a)
    second = first if b is None else io.open(b)
    (source, source_name), (target, target_name) = _frame(first, at, "--at"), _frame(second, to, "--to")
    with progress_bar() as progress:
        found = matching.match(source, target, how, settings, progress=progress)
    if events is not None:
        write_events(found, events)
    if plan is not None:
        write_plan(found, plan)
    report = {
        "source": source_name,
        "target": target_name,
        "method": method,
        "preset": preset,
        **summary(found),
    }
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        _print_report(report)


def _frame(
    scene: "Trajectory", index: int | None, option: Literal["--at", "--to"]
) -> tuple["Gaussians", str]:
    """The frame, and what to call it."""
    if index is None and len(scene) > 1:
        raise InputError(f"{scene.name} has {len(scene)} frames; choose one with {option}.")
    if not 0 <= (index or 0) < len(scene):
        remedy = f"choose from 0 to {len(scene) - 1} with {option}" if len(scene) > 1 else "name two files"
        raise InputError(f"{scene.name} has no frame {index}; {remedy}.")
    frame = scene[index or 0]
    for note in frame.notes:
        print(f"Note: {note}", file=sys.stderr)
    return frame, f"frame {index} of {scene.name}" if len(scene) > 1 else scene.name


def _print_report(report: dict[str, Any]) -> None:
    from gsjepa.cli.tables import print_table

    print(f"From {report['source']}: {report['source_rows']:,} Gaussians")
    print(f"To {report['target']}: {report['target_rows']:,} Gaussians")
    masses = {
        "fixed by identity": "persistent_mass",
        "transported": "transported_mass",
        "source to dustbin": "unmatched_source",
        "dustbin to target": "unmatched_target",
    }
    print_table("Mass", ["", "rows"], [[name, f"{report[key]:,.1f}"] for name, key in masses.items()])
    print_table(
        "Events", ["kind", "count"], [[kind, f"{count:,}"] for kind, count in report["events"].items()]
    )
