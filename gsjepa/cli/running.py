"""What every command shares: errors as one line, a quick start and exit, and progress on standard error."""

import atexit
import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import typer

from gsjepa.errors import InputError
from gsjepa.progress import Progress, silent


def new_app() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run(app: typer.Typer, program_name: str) -> None:
    # On its way out Python would search the libraries' objects for cycles, which takes half a second.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a scene's name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name=program_name)
    except InputError as error:
        print(f"{program_name}: {error}", file=sys.stderr)
        sys.exit(1)


@contextmanager
def few_full_collections() -> Iterator[None]:
    """While torch and numba load, the collector would walk their lasting objects again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(2000, 10, 1000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that shows only on a terminal, and goes when the work is done.

    What the work prints, as a user's model may, goes to standard error, and so stays out of the results.
    """
    with redirect_stdout(sys.stderr):
        if sys.stderr.isatty():
            yield from _bar()
        else:
            yield silent


def _bar() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    with progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        # rich draws a total of 0 as finished, and a line that has had a total never loses it.
        pulse, count = bar.add_task("", total=None), bar.add_task("", visible=False)

        def report(task: str, done: int, total: int) -> None:
            if done < bar.tasks[count].completed:
                bar.reset(count)
            bar.update(pulse, description=task, visible=not total)
            bar.update(count, description=task, visible=bool(total), completed=done, total=total)

        yield report
