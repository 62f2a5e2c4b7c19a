"""An inspector with no window, for figures, movies and files."""

from collections.abc import Iterator
from contextlib import contextmanager

from gsjepa.cli.running import progress_bar
from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsviewer.inspection.arrangement import Arrangement
from gsviewer.inspection.choices import Options
from gsviewer.inspection.inspector import Inspector, shut_renderers_down


@contextmanager
def settled(
    options: Options, progress: Progress, arrangement: Arrangement | None = None
) -> Iterator[Inspector]:
    """What the window would hold once all of its work is done."""
    inspector, problems = Inspector(options), []
    inspector.refused.connect(lambda problem: problems.append(problem))
    try:
        inspector.start(arrangement)
        inspector.session.jobs.wait(progress)
        if problems:
            raise InputError(problems[0])
        yield inspector
    finally:
        inspector.stop()


@contextmanager
def on_terminal(options: Options) -> Iterator[tuple[Inspector, Progress]]:
    """The same for a command: with a progress bar, and the renderers shut down afterwards."""
    try:
        with progress_bar() as progress, settled(options, progress) as inspector:
            yield inspector, progress
    finally:
        shut_renderers_down()
