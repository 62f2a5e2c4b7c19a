"""`gsjepa reproduce composition` and `gsjepa reproduce geometry`."""

import json
import math
import sys
from collections.abc import Callable
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gsjepa.cli.options import Device, Json
from gsjepa.cli.running import progress_bar
from gsjepa.experiments.published import EXPERIMENTS

if TYPE_CHECKING:
    from gsjepa.experiments.forecasting import Cell


def _command(name: str, summary: str) -> Callable[..., None]:
    def command(
        output: Annotated[
            Path, Option("--output", "-o", help="Where the runs are kept, and resumed from.")
        ] = Path("runs/reproduce"),
        quick: Annotated[bool, Option("--quick", help="A few steps a run, to see that it works.")] = False,
        seeds: Annotated[int | None, Option(min=1, help="Runs of each variant: 3, or 1 if quick.")] = None,
        minutes: Annotated[float | None, Option(min=0, help="Save and stop after this long.")] = None,
        device: Device = "auto",
        as_json: Json = False,
    ) -> None:
        from gsjepa.experiments.forecasting import cells, finished_seeds, motionless

        experiment, wanted, folder = EXPERIMENTS[name], seeds or (1 if quick else 3), output.expanduser()
        limit = math.inf if minutes is None else minutes
        with progress_bar() as progress:
            runs = finished_seeds(
                experiment, folder, wanted, quick=quick, device=device, minutes=limit, progress=progress
            )
            finished = list(runs)
        found = cells(experiment, finished) if finished else []
        if as_json:
            report = {"quick": quick, "seeds": len(finished), "cells": [asdict(cell) for cell in found]}
            print(json.dumps(report, indent=2))
        elif found:
            _print_tables(found)
            print(
                f"\nMean and deviation over {len(finished)} seed{'s' * (len(finished) > 1)}. Lower is better."
            )
        if not quick and (still := motionless(found)):
            print(
                f"{' and '.join(still)}: the groups' motions stay at the identity and the residuals do the "
                "moving, so their routes agree trivially on E_T dc.",
                file=sys.stderr,
            )
        if quick:
            print(
                "Quick runs are barely trained, so their figures say nothing of the paper.", file=sys.stderr
            )
        if len(finished) < wanted:
            print(f"{len(finished)} of {wanted} seeds are done; run this again to go on.", file=sys.stderr)

    command.__name__, command.__doc__ = name, summary
    return command


composition = _command("composition", "Tables 2 and 7: what path supervision and temporal composition buy.")
geometry = _command("geometry", "Tables 3 and 8: what composition of the decoded geometry buys.")


def _print_tables(cells: list["Cell"]) -> None:
    from gsjepa.cli.tables import print_table

    for title, table in groupby(cells, lambda cell: cell.table):
        rows = []
        for method, members in groupby(table, lambda cell: cell.method):
            row = list(members)
            rows.append([method, *(_figure(cell.mean) for cell in row)])
            if row[0].deviation is not None:
                rows.append(["  deviation", *(_figure(cell.deviation) for cell in row)])
            rows.append(["  in the paper", *(_figure(cell.paper) for cell in row)])
        print_table(title, ["method", *(cell.column for cell in row)], rows)


def _figure(value: float | None) -> str | None:
    return None if value is None else f"{value:.5f}"
