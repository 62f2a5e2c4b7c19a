"""`gsviewer [SCENE]` opens the window, unless it is given a subcommand or a file to write."""

from collections.abc import Sequence

import typer

from gsjepa.cli.running import new_app
from gsviewer.cli.desktop import desktop
from gsviewer.cli.doctor import doctor
from gsviewer.cli.render import render
from gsviewer.cli.start import start
from gsviewer.cli.window import window

SUBCOMMANDS = (render, start, doctor, desktop)


def app_for(arguments: Sequence[str]) -> typer.Typer:
    app = new_app()
    if arguments and arguments[0] in [command.__name__ for command in SUBCOMMANDS]:
        for command in SUBCOMMANDS:
            app.command()(command)
    elif any(word.startswith(("-o", "--output")) for word in arguments):
        app.command()(render)
    else:
        others = [f"gsviewer {command.__name__}: {command.__doc__}" for command in SUBCOMMANDS]
        app.command(epilog="\n\n".join(others))(window)
    return app
