"""What a view asks to have drawn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gsjepa.progress import Progress
from gsviewer.rendering import Overlay

if TYPE_CHECKING:
    from gsjepa import Gaussians


@dataclass(frozen=True)
class Needs:
    """What the current look needs beyond the Gaussians. Both can cost tracking, so they come on request."""

    labels: bool = False  # ids and groups
    past: int = 0  # how many earlier moments


@dataclass(frozen=True, eq=False)
class Moment:
    frame: int
    means: NDArray[np.floating]  # (N, 3), in the rows of the content; NaN before a row's birth

    @classmethod
    def of(cls, frame: int, gaussians: "Gaussians", rows: NDArray[np.int64]) -> "Moment":
        """From the `rows` of `gaussians`, where -1 stands for none."""
        means = gaussians.means.detach().cpu().numpy().take(rows, axis=0)
        means[(rows < 0) | ~gaussians.active.cpu().numpy()[rows]] = np.nan
        return cls(frame, means)


@dataclass(frozen=True)
class Legend:
    """What colours mean: named swatches, or the ends of the scale for numbers."""

    title: str
    swatches: tuple[tuple[str, str], ...] = ()  # (name, colour)
    span: tuple[float, float] | None = None
    note: str = ""


@dataclass(frozen=True, eq=False)
class Content:
    gaussians: "Gaussians"
    frame: int
    past: tuple[Moment, ...] = ()  # oldest first; gives speed and trails
    columns: Mapping[str, Callable[[], NDArray[Any]]] = field(default_factory=dict)  # more to colour by
    overlays: tuple[Overlay, ...] = ()  # widths and sizes in logical pixels
    colors: NDArray[np.float32] | None = None  # (N, 3): the view's own, in place of the appearance
    weights: NDArray[np.float32] | None = None  # (N,) 0..1: fades Gaussians
    legend: Legend | None = None  # explains the view's own colours and overlays


@dataclass(frozen=True, eq=False)
class Pane:
    """One viewport. `content` runs in the background, so it must read only values that it has captured."""

    title: str
    subtitle: str = ""
    content: Callable[[Needs, Progress], Content] | None = None
    message: str = ""  # with no content: why, and what to do next
    meaning: str = ""  # the tooltip of its title
