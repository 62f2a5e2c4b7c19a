"""The subcommands. Each imports what it needs only when it runs, so `--help` is quick."""

import typer

from gsjepa.cli.compare import compare
from gsjepa.cli.convert import convert
from gsjepa.cli.evaluate import evaluate
from gsjepa.cli.generate import generate
from gsjepa.cli.info import info
from gsjepa.cli.match import match
from gsjepa.cli.reproduce import reproduce
from gsjepa.cli.track import track
from gsjepa.cli.train import train

app = typer.Typer(
    help="Open, track, match and forecast dynamic 3D Gaussian scenes with 4DGS-JEPA.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (compare, match, track, train, evaluate, generate, info, convert):
    app.command()(command)
app.add_typer(reproduce, name="reproduce")
