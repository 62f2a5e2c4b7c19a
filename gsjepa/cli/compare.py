"""`gsjepa compare`."""

import json
import sys
from typing import Annotated, Any

from typer import Argument, Option

from gsjepa.cli.options import Composed, Device, Direct, Json, Model, Partition
from gsjepa.cli.running import progress_bar
from gsjepa.errors import InputError
from gsjepa.forecast.routes import format_partition, parse_partition

_GROUPS_SHOWN = 12


def compare(
    scene: Annotated[list[str], Argument(help="A folder of frames, a glob, a sequence file or the frames.")],
    model: Model = None,
    at: Annotated[int | None, Option(help="The context frame, counted from 0.")] = None,
    partition: Partition = None,
    direct: Direct = None,
    composed: Composed = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Forecast by the direct and the composed route, and score both beside the baselines."""
    route = None if partition is None else parse_partition(partition)
    if direct or composed:
        check_saved(model, at)

    import gsjepa
    from gsjepa.forecast.protocol import model_name
    from gsjepa.forecast.saved import compare_saved, remarks_on
    from gsjepa.forecast.summary import summary

    sequence = gsjepa.open(scene)
    comparison: gsjepa.Comparison
    with progress_bar() as progress:
        if (direct or composed) and at is not None:
            first, second = (gsjepa.open(path) if path else None for path in (direct, composed))
            name, comparison = "saved", compare_saved(sequence, at, first, second, route, progress=progress)
        else:
            forecaster = gsjepa.load_model(model or "default", device)
            name = model_name(forecaster)
            comparison = gsjepa.compare(forecaster, sequence, at, route, progress=progress)
    for note in (*comparison.source.notes, *remarks_on(comparison)):
        print(f"Note: {note}", file=sys.stderr)
    report = {"scene": sequence.name, "model": name, **summary(comparison)}
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        _print_report(report)


def check_saved(model: object, at: int | None) -> None:
    """What must hold of the other options when forecasts come from files."""
    if model is not None:
        raise InputError("Saved forecasts need no model; give either --direct and --composed, or a model.")
    if at is None:
        raise InputError("A saved forecast does not say where it starts; give its context frame with --at.")


def _print_report(report: dict[str, Any]) -> None:
    from gsjepa.cli.tables import print_table

    route = format_partition(report["partition"])
    print(
        f"{report['scene']}: {report['model']} from frame {report['at']} to {report['frame']}, route {route}"
    )
    print(report["verdict"])
    if scored := [step for step in report["steps"] if step["fde"]]:
        print_table(
            "Mean centre error against the truth",
            ["forecast", *(f"+{step['horizon']}" for step in scored)],
            [[name.replace("_", " "), *(step["fde"][name] for step in scored)] for name in scored[0]["fde"]],
        )
    if report["note"]:
        print(f"\n{report['note']}")
    if report["route_distance"] is None:
        return
    groups = sorted(report["groups"], key=lambda group: -group["se3_disagreement"])
    shown = (
        f"the worst {_GROUPS_SHOWN} of {len(groups)} groups" if len(groups) > _GROUPS_SHOWN else "worst first"
    )
    print_table(
        f"Disagreement between the routes, {shown}",
        ["group", "Gaussians", "SE(3)", "degrees", "shift", "direct error", "composed error"],
        [list(group.values()) for group in groups[:_GROUPS_SHOWN]],
    )
    print(f"\nThe routes' centres end {report['route_distance']:.3g} apart on average.")
