"""`gsjepa evaluate`."""

import csv
import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gsjepa.cli.options import MODELS, Device, Json
from gsjepa.cli.running import progress_bar
from gsjepa.errors import InputError
from gsjepa.forecast.routes import format_partition, parse_partition

if TYPE_CHECKING:
    from gsjepa.forecast.evaluation import RouteScore

_TABLES = {
    "Mean centre error (FDE)": {
        "direct": "direct",
        "composed": "composed",
        "rollout_gap": "gap",
        "static": "static",
        "constant_velocity": "constant velocity",
        "constant_acceleration": "constant acceleration",
    },
    "Error of shapes and of group motions, on the direct route": {
        "covariance_error": "covariance",
        "static_covariance_error": "if static",
        "se3_error": "SE(3)",
        "static_se3_error": "if static",
    },
    "Disagreement between the routes": {
        "comp_err": "CompErr",
        "geo_comp_err": "GeoCompErr",
        "se3_disagreement": "SE(3)",
        "d_match": "D_match",
    },
}


def evaluate(
    model: Annotated[str, Argument(help=MODELS)],
    scenes: Annotated[list[str], Argument(help="Sequences, or folders of .gstraj files.")],
    partitions: Annotated[
        list[str] | None,
        Option("--partition", help="A route such as 2,2,4; repeat it. Usually 1, 1+1, 2+2, 4+4 and 2+2+4."),
    ] = None,
    at: Annotated[list[int] | None, Option(help="A context frame; repeat it. Usually spread evenly.")] = None,
    contexts: Annotated[int, Option(min=1, help="The most context frames to take from each scene.")] = 16,
    device: Device = "auto",
    as_csv: Annotated[bool, Option("--csv", help="Print CSV alone, a row for each segment.")] = False,
    as_json: Json = False,
) -> None:
    """Score a model on each horizon and route, beside the baselines."""
    if as_csv and as_json:
        raise InputError("--csv and --json both take standard output; choose one.")
    routes = [parse_partition(text) for text in partitions] if partitions else None

    from gsjepa import load_model
    from gsjepa.forecast import evaluation
    from gsjepa.forecast.protocol import model_name
    from gsjepa.training.user_scenes import open_scenes

    with progress_bar() as progress:
        forecaster, opened = load_model(model, device), open_scenes(scenes)
        found = evaluation.evaluate(forecaster, opened, routes, at=at or (), most=contexts, progress=progress)
    for note in found.notes:
        print(f"Left out: {note}", file=sys.stderr)
    if as_json:
        records = [_record(score) | {"segments": list(map(asdict, score.segments))} for score in found.routes]
        names = {"model": model_name(forecaster), "scenes": [scene.name for scene in opened]}
        print(json.dumps({**names, "routes": records, "notes": found.notes}, indent=2))
    elif as_csv:
        rows = [
            _record(score) | {f"segment_{name}": value for name, value in asdict(segment).items()}
            for score in found.routes
            for segment in score.segments
        ]
        writer = csv.DictWriter(sys.stdout, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    else:
        print(
            f"{model_name(forecaster)} on {opened[0].name if len(opened) == 1 else f'{len(opened)} scenes'}"
        )
        _print_tables(found.routes)


def _record(score: "RouteScore") -> dict[str, object]:
    return {
        "horizon": sum(score.route),
        "route": format_partition(score.route),
        "samples": score.samples,
        **score.metrics,
    }


def _print_tables(scores: list["RouteScore"]) -> None:
    from gsjepa.cli.tables import print_table

    for title, columns in _TABLES.items():
        headings = {"route": "route", "horizon": "horizon", "samples": "samples", **columns}
        known = [
            _record(score) for score in scores if any(score.metrics[name] is not None for name in columns)
        ]
        if known:
            print_table(title, list(headings.values()), ([row[name] for name in headings] for row in known))
    segments = [
        [
            format_partition(score.route),
            f"+{segment.start} to +{segment.end}",
            segment.own,
            segment.accumulated,
        ]
        for score in scores
        for segment in score.segments
        if len(score.route) > 1
    ]
    if segments:
        title = "Each segment's own error, from the true history at its start, and the route's so far"
        print_table(title, ["route", "segment", "own", "accumulated"], segments)
