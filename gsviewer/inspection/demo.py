"""A scene that is generated, and how to show it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gsjepa.forecast.routes import Partition

if TYPE_CHECKING:
    from gsjepa import Trajectory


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
