"""`gsjepa reproduce`."""

import json
from dataclasses import asdict
from itertools import groupby
from typing import Annotated

from typer import Option, Typer

from gsjepa.cli.options import Json
from gsjepa.cli.reproduce_forecasts import composition, geometry
from gsjepa.cli.running import progress_bar

reproduce = Typer(no_args_is_help=True, rich_markup_mode=None)


@reproduce.callback()
def _tables() -> None:
    """Run the paper's experiments, and print its tables beside its figures."""


@reproduce.command()
def correspondence(
    quick: Annotated[bool, Option("--quick", help="2 repetitions of 2 trials, in place of 3 of 50.")] = False,
    seed: Annotated[int, Option(min=0)] = 0,
    as_json: Json = False,
) -> None:
    """Tables 4, 10 and 11: matching under permutations, splits, merges, births and deaths."""
    from gsjepa.cli.tables import print_table
    from gsjepa.experiments.correspondence import CHOICES, reproduce_correspondence

    repetitions, trials = (2, 2) if quick else (3, 50)
    with progress_bar() as progress:
        figures = reproduce_correspondence(repetitions, trials, seed, progress)
    if as_json:
        print(json.dumps({"choices": CHOICES, "figures": [asdict(figure) for figure in figures]}, indent=2))
        return
    for table, members in groupby(figures, lambda figure: figure.table):
        rows = [
            [
                figure.measure,
                figure.matcher,
                f"{figure.mean:.4f} +- {figure.deviation:.4f}",
                "[{:.4f}, {:.4f}]".format(*figure.interval),
                None if figure.paper is None else f"{figure.paper:.4f}",
            ]
            for figure in members
        ]
        print_table(table, ["measure", "method", "here", "95% interval", "paper"], rows)
    print(f"\n{repetitions} repetitions of {trials} trials. Where the paper leaves a setting open, we chose:")
    for choice in CHOICES:
        print(f"- {choice}")


for command in (composition, geometry):
    reproduce.command()(command)
