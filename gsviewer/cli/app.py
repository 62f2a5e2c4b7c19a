"""`gsviewer [SCENE]` opens the window, unless its first word names a subcommand."""

from collections.abc import Sequence

import typer

from gsviewer.cli.desktop import desktop
from gsviewer.cli.doctor import doctor
from gsviewer.cli.render import render
from gsviewer.cli.start import start
from gsviewer.cli.window import window

SUBCOMMANDS = (render, start, doctor, desktop)


def app_for(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    if arguments and arguments[0] in [command.__name__ for command in SUBCOMMANDS]:
        for command in SUBCOMMANDS:
            app.command()(command)
    else:
        others = [f"gsviewer {command.__name__}: {command.__doc__}" for command in SUBCOMMANDS]
        app.command(epilog="\n\n".join(others))(window)
    return app
