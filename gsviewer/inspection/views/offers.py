"""What a view offers beyond its pictures: commands, files to export, and demos for the start screen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gsjepa.forecast.routes import Partition
from gsjepa.progress import Progress

if TYPE_CHECKING:
    from gsjepa import Trajectory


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
    write: Callable[[Path, Progress], object]  # atomically


@dataclass(frozen=True, eq=False)
class Demo:
    """A generated scene, opened in the view that offers it."""

    name: str  # by which saved views find it again, so it never changes
    title: str
    meaning: str
    scene: Callable[[], "Trajectory"] | None = None  # runs in the background; None is the usual demo
    model: str | None = None
    at: int | None = None
    partition: Partition | None = None
    state: Mapping[str, Any] = field(default_factory=dict)  # for `View.restore`
