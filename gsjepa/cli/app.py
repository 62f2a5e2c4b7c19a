"""The subcommands. Each imports what it needs only when it runs, so `--help` is quick."""

from inspect import getdoc

from gsjepa.cli.compare import compare
from gsjepa.cli.convert import convert
from gsjepa.cli.evaluate import evaluate
from gsjepa.cli.generate import generate
from gsjepa.cli.info import info
from gsjepa.cli.match import match
from gsjepa.cli.options import Version
from gsjepa.cli.reproduce import reproduce
from gsjepa.cli.running import new_app
from gsjepa.cli.track import track
from gsjepa.cli.train import train

app = new_app()


@app.callback(no_args_is_help=True)
def _program(version: Version = False) -> None:
    """Open, track, match and forecast dynamic 3D Gaussian scenes with 4DGS-JEPA."""


for command in (compare, match, track, train, evaluate, generate, info, convert):
    app.command()(command)
app.add_typer(reproduce, name="reproduce", short_help="Run the paper's experiments.")
# In a list of commands, typer cuts a docstring short to fit one line.
for entry in (*app.registered_commands, *reproduce.registered_commands):
    entry.short_help = str(getdoc(entry.callback)).partition("\n")[0]
