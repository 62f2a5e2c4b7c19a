"""What the user has chosen, as immutable values."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gsviewer.inspection.palette import DARK, THEMES, Theme

if TYPE_CHECKING:
    from gsjepa import Forecaster, Gaussians, Trajectory

APPEARANCE, GROUP, ID, SPEED = COLOUR_MODES = ("appearance", "group", "id", "speed")


@dataclass(frozen=True)
class Look:
    """How Gaussians are drawn, in every viewport of every view."""

    style: str = "splats"
    renderer: str = "auto"
    colour_by: str = APPEARANCE  # one of COLOUR_MODES, or the name of a column
    size: float = 1.0  # multiplies the scales
    opacity: float = 1.0  # multiplies the opacities
    trails: bool = False
    hidden: frozenset[int] = frozenset()  # labels of groups
    isolated: int | None = None  # the one group to draw
    theme: Theme = DARK

    def under(self, options: "Options") -> "Look":
        """With whatever `options` set."""
        return replace(
            self,
            style=options.style or self.style,
            renderer=options.renderer or self.renderer,
            colour_by=options.colour_by or self.colour_by,
            theme=THEMES[options.theme] if options.theme else self.theme,
        )

    def shows(self, group: int) -> bool:
        return group not in self.hidden and self.isolated in (None, group)


@dataclass(frozen=True)
class Selection:
    """A Gaussian with its group, a group alone, or nothing."""

    group: int | None = None
    id: int | None = None  # finds the Gaussian in other panes and frames
    row: int | None = None  # where it was clicked: this row of this pane at this frame
    pane: int = 0
    frame: int = 0


@dataclass(frozen=True)
class Notice:
    """A message above the viewports."""

    text: str
    problem: bool = False


@dataclass(frozen=True, eq=False)
class Options:
    """What a command or `gsviewer.show` asks for. None leaves the choice to the product."""

    scene: "str | Path | Collection[str] | Trajectory | Gaussians | None" = None  # None is the demo
    model: "str | Path | Forecaster | None" = None
    at: int | None = None
    partition: Iterable[int] | None = None
    view: str | None = None
    style: str | None = None
    renderer: str | None = None
    device: str = "auto"
    up: str | None = None
    colour_by: str | None = None
    theme: str | None = None
    against: "str | Path | Forecaster | None" = None  # a second model
    direct: "str | Path | Trajectory | Gaussians | None" = None  # forecasts that another program saved
    composed: "str | Path | Trajectory | Gaussians | None" = None
    layout: str | None = None
    magnify: float | None = None
