"""What the user has chosen in the Paths view, and the forecasts that it is applied to."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gsjepa.errors import InputError
from gsviewer.inspection.forecasting import Outcome, Request
from gsviewer.inspection.palette import DARK, Theme

if TYPE_CHECKING:
    from gsjepa.forecast.comparison import Comparison, Endpoint, Route

SIDE, DIFFERENCE = "side-by-side", "difference"
GHOSTS: "dict[str, tuple[Route, str]]" = {
    "direct-composed": ("direct", "composed"),
    "direct-truth": ("direct", "truth"),
    "composed-truth": ("composed", "truth"),
}
LAYOUTS = {
    SIDE: "Side by side",
    **{name: f"{over.title()} over {under.title()}" for name, (over, under) in GHOSTS.items()},
    DIFFERENCE: "Picture difference",
}
MOST_MAGNIFIED = 100_000


@dataclass(frozen=True)
class Display:
    layout: str = SIDE
    magnify: float | None = None  # of the gap between the routes; None chooses a factor
    held: bool = False  # scales stay as they are
    plots: bool = False  # they are unfolded

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise InputError(f"There is no layout named {self.layout!r}; choose from {', '.join(LAYOUTS)}.")
        if self.magnify is not None and not 1 <= self.magnify <= MOST_MAGNIFIED:
            raise InputError(f"The magnification is {self.magnify}; give 1 to {MOST_MAGNIFIED:,}.")


def route_colour(route: str, theme: Theme) -> str:
    """One colour for a route in frames, ghosts and plots."""
    direct, composed = ("#ffa03c", "#56b4ff") if theme == DARK else ("#d95f00", "#0068c9")
    return direct if route == "direct" else composed


@dataclass(frozen=True, eq=False)
class Contender:
    """One model's forecast, at the cut on show."""

    name: str
    comparison: "Comparison"
    step: "Endpoint"
    routes: "tuple[Route, ...]"  # a saved forecast may have only one
    remedy: str  # for a cut that has no score


def contenders(outcome: Outcome | None, frame: int, length: int) -> tuple[Contender, ...]:
    """At the cut that ends on `frame`, or else at the route's end. The scene has `length` frames."""
    if not outcome or not outcome.comparison:
        return ()
    from gsjepa.forecast.saved import routes_of

    request, ours = outcome.request, outcome.comparison
    cut = next((place for place, step in enumerate(ours.steps) if step.frame == frame), -1)
    names = ["saved" if request.saved else request.model.title, request.rival.title if request.rival else ""]
    if request.rival and names[0] == names[1]:
        names = [f"{names[0]} (1)", f"{names[1]} (2)"]
    return tuple(
        Contender(name, each, each.steps[cut], routes_of(each), _remedy(request, ours.steps[cut], length))
        for name, each in zip(names, (ours, outcome.rival), strict=True)
        if each
    )


def _remedy(request: Request, step: "Endpoint", length: int) -> str:
    """Only what can be done with this scene."""
    if request.saved:
        return "Check --at and --partition against the scene."
    if step.frame < length:
        return "Choose another route or context frame."
    if request.at < length - 1:
        return f"Shorten the route to end by frame {length - 1}."
    if length > 2:
        return "Choose an earlier context frame."
    return "A score takes a third frame, so open a longer sequence. Correspondence compares two frames."
