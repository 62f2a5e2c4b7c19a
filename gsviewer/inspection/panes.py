"""What a view asks to have drawn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gsjepa.progress import Progress
from gsviewer.rendering import Camera, Overlay, Picture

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
    marks: tuple[tuple[str, str, str], ...] = ()  # (name, colour, a marker's shape, "line" or "arrow")


@dataclass(frozen=True)
class Caption:
    """A few words beside a point of the world. One that would cover an earlier one is left out."""

    position: tuple[float, float, float]
    text: str
    colour: str


@dataclass(frozen=True, eq=False)
class Click:
    row: int | None  # of the Gaussian under the cursor
    place: tuple[float, float]  # in the camera's pixels
    camera: Camera
    density: float  # those pixels to a logical one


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
    more_legends: tuple[Legend, ...] = ()
    scale: Legend | None = None  # the name and span of the column that the look colours by
    # Given the call that would draw it, makes the picture, and any words to add to the pane's subtitle.
    develop: Callable[[partial[Picture]], tuple[Picture, str]] | None = None
    spared: NDArray[np.bool_] | None = None  # (N,) the rows that keep `colors` under any colouring
    captions: tuple[Caption, ...] = ()
    style: str | None = None  # in place of the user's
    clicked: Callable[[Click], None] | None = None  # takes clicks, in place of the session's selection
    chosen: NDArray[np.int64] | None = None  # the rows of the view's own selection, for framing


@dataclass(frozen=True, eq=False)
class Pane:
    """One viewport. `content` runs in the background, so it must read only values that it has captured."""

    title: str
    subtitle: str = ""
    content: Callable[[Needs, Progress], Content] | None = None
    message: str = ""  # with no content: why, and what to do next
    meaning: str = ""  # the tooltip of its title
