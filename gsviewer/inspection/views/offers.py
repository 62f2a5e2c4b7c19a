"""What a view offers beyond its pictures: commands, files to export, and demos for the start screen."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gsjepa.progress import Progress
from gsviewer.inspection.demo import Demo

__all__ = ["Command", "Demo", "Export"]

Writer = Callable[[Path, Progress], object]


@dataclass(frozen=True)
class Command:
    """An entry of the view's menu and of the shortcut sheet. Its key works while the view is shown."""

    title: str
    key: str  # such as "N" or "Shift+N"; may be empty
    act: Callable[[], object]


@dataclass(frozen=True)
class Export:
    """A file that can be written. `write` runs in the background, so it reads only what it has captured."""

    title: str  # such as "Events"
    suffix: str  # such as ".csv"
    write: Writer  # atomically
    prepare: Callable[[], object] | None = None
    capture: Callable[[], Writer] | None = None

    @classmethod
    def deferred(
        cls, title: str, suffix: str, prepare: Callable[[], object], capture: Callable[[], Writer]
    ) -> "Export":
        """Of what is not there yet. `prepare` starts the work that it needs.

        Once all work is done, `capture` reads it on the GUI thread, and gives a `write` for any thread.
        """
        return cls(title, suffix, lambda path, progress: capture()(path, progress), prepare, capture)
