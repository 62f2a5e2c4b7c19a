"""The viewports of each layout."""

from functools import partial
from typing import TYPE_CHECKING

from gsjepa.forecast.route_sets import cuts_of, short_name
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.panes import Pane
from gsviewer.inspection.views.paths.contents import Contents
from gsviewer.inspection.views.paths.display import DIFFERENCE, GHOSTS, LAYOUTS, Contender

if TYPE_CHECKING:
    from gsjepa.forecast.comparison import Route

_MEANINGS = {
    "direct": "The forecast in one jump from the context frame.",
    "composed": "The forecast in steps, each from the result of the one before.",
    "truth": "The recorded frame.",
}
_PSNR = "Its picture minus the truth's. PSNR is over this whole viewport, so it depends on the camera."


def forecast_panes(contents: Contents, frame: int) -> tuple[Pane, ...]:
    """At a cut of the route, or at a frame up to the context."""
    contenders, layout = contents.contenders, contents.display.layout
    if layout in GHOSTS:
        return tuple(_ghost_pane(contents, it, frame) for it in contenders)
    # Five viewports would be too narrow, so each of two models shows its composed route.
    shown = [(it, route) for it in contenders for route in it.routes[-1 if len(contenders) > 1 else 0 :]]
    first = contenders[0]
    truth = _truth_pane(contents.opened, frame, first.comparison.at)
    if frame > first.comparison.at and first.step.truth is None:
        truth = Pane("Truth", f"frame {frame}", message=_no_truth(first), meaning=_MEANINGS["truth"])
    return (*(_route_pane(contents, it, route, frame) for it, route in shown), truth)


def waiting_panes(opened: Opened, frame: int, at: int, message: str) -> tuple[Pane, ...]:
    routes = (
        Pane(route.title(), message=message, meaning=_MEANINGS[route]) for route in ("direct", "composed")
    )
    return *routes, _truth_pane(opened, min(frame, len(opened.scene) - 1), at)


def _truth_pane(opened: Opened, frame: int, at: int) -> Pane:
    return Pane(
        "Truth", f"frame {frame}", partial(opened.follower.content, frame, at), meaning=_MEANINGS["truth"]
    )


def _route_pane(contents: Contents, it: Contender, route: "Route", frame: int) -> Pane:
    alone, meaning = len(contents.contenders) == 1, _MEANINGS[route]
    title = route.title() if alone else it.name
    if frame <= it.comparison.at:
        return Pane(title, _seen(it, frame), partial(contents.observed, it, frame), meaning=meaning)
    subtitle = f"{'' if alone else route} {_steps(it, route)}".strip()
    if contents.display.layout != DIFFERENCE:
        return Pane(title, subtitle, partial(contents.forecast, it, route), meaning=meaning)
    if it.step.truth is None:
        return Pane(title, subtitle, message=_no_truth(it), meaning=meaning)
    return Pane(title, subtitle, partial(contents.difference, it, route), meaning=f"{meaning} {_PSNR}")


def _ghost_pane(contents: Contents, it: Contender, frame: int) -> Pane:
    layout, alone = contents.display.layout, len(contents.contenders) == 1
    over, under = GHOSTS[layout]
    title = LAYOUTS[layout] if alone else it.name
    meaning = f"{over.title()}: {_MEANINGS[over]} {under.title()}: {_MEANINGS[under]}"
    if frame <= it.comparison.at:
        return Pane(title, _seen(it, frame), partial(contents.observed, it, frame), meaning=meaning)
    if missing := {over, under} - {*it.routes, "truth"}:
        return Pane(title, message=f"No {missing.pop()} forecast was saved. Choose another layout.")
    if getattr(it.step, under) is None:
        return Pane(title, message=_no_truth(it))
    second = f"frame {frame}" if under == "truth" else _steps(it, under)
    subtitle = (
        f"{_steps(it, over)} over {second}" if alone else f"{over} {_steps(it, over)} over {under} {second}"
    )
    return Pane(title, subtitle, partial(contents.ghosts, it, over, under), meaning=meaning)


def _steps(it: Contender, route: str) -> str:
    partition, horizon = it.comparison.partition, it.step.horizon
    return (
        f"+{horizon}" if route == "direct" else short_name(partition[: cuts_of(partition).index(horizon) + 1])
    )


def _seen(it: Contender, frame: int) -> str:
    return f"{'context' if frame == it.comparison.at else 'observed'} frame {frame}"


def _no_truth(it: Contender) -> str:
    return f"{it.step.note}\n\n{it.remedy}"
