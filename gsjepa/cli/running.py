"""What every command shares: errors as one line, and progress on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from gsjepa.errors import InputError
from gsjepa.progress import Progress


def run(app: typer.Typer, program_name: str) -> None:
    try:
        app(prog_name=program_name)
    except InputError as error:
        print(f"{program_name}: {error}", file=sys.stderr)
        sys.exit(1)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that shows only on a terminal, and goes when the work is done."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    with progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        line = bar.add_task("", total=None)
        yield lambda task, done, total: bar.update(line, description=task, completed=done, total=total)
