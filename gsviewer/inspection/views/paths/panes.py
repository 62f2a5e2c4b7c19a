"""The three viewports of a forecast."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gsjepa.forecast.routes import format_partition
from gsjepa.progress import Progress
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.panes import Content, Moment, Needs, Pane

if TYPE_CHECKING:
    from gsjepa.forecast import Comparison, Endpoint

_MEANINGS = {
    "Direct": "The model's forecast in one jump from the context frame.",
    "Composed": "The model's forecast in steps, each from the result of the one before.",
    "Truth": "The recorded frame.",
}


def forecast_panes(opened: Opened, comparison: "Comparison", step: "Endpoint") -> tuple[Pane, ...]:
    cuts = comparison.steps.index(step) + 1
    forecast = partial(_forecast, opened, comparison, cuts)
    truth = partial(opened.follower.content, step.frame, comparison.at)
    missing = f"{step.note}\n\nShorten the route, or choose an earlier context frame."
    return (
        _pane("Direct", f"+{step.horizon}", partial(forecast, "direct")),
        _pane("Composed", format_partition(comparison.partition[:cuts]), partial(forecast, "composed")),
        _pane("Truth", f"frame {step.frame}", *((None, missing) if step.truth is None else (truth,))),
    )


def observed_panes(opened: Opened, frame: int, at: int) -> tuple[Pane, ...]:
    """Up to the context frame, both routes are the scene itself."""
    content = partial(opened.follower.content, frame, at)
    seen = f"{'context' if frame == at else 'observed'} frame {frame}"
    return (
        _pane("Direct", seen, content),
        _pane("Composed", seen, content),
        _pane("Truth", f"frame {frame}", content),
    )


def waiting_panes(opened: Opened, frame: int, at: int, message: str) -> tuple[Pane, ...]:
    frame = min(frame, len(opened.scene) - 1)
    truth = _pane("Truth", f"frame {frame}", partial(opened.follower.content, frame, at))
    return _pane("Direct", message=message), _pane("Composed", message=message), truth


def _pane(
    title: str, subtitle: str = "", content: "partial[Content] | None" = None, message: str = ""
) -> Pane:
    return Pane(title, subtitle, content, message, _MEANINGS[title])


def _forecast(
    opened: Opened, comparison: "Comparison", cuts: int, route: str, needs: Needs, progress: Progress
) -> Content:
    source, step = comparison.source, comparison.steps[cuts - 1]
    gaussians = getattr(step, route)
    slots = len(gaussians) - len(source)  # rows that the model has appended

    def padded(values: np.ndarray, filler: float) -> np.ndarray:
        return np.concatenate([values, np.full((slots, *values.shape[1:]), filler, values.dtype)])

    if needs.labels:  # a user's model need not hand them on
        missing = [name for name in ("ids", "groups") if getattr(gaussians, name) is None]
        gaussians = gaussians.replace(
            **{name: padded(getattr(source, name).cpu().numpy(), -1) for name in missing}
        )
    past: list[Moment] = []
    if needs.past:
        before = [
            (comparison.at, source),
            *((cut.frame, getattr(cut, route)) for cut in comparison.steps[: cuts - 1]),
        ]
        observed = opened.follower.past(comparison.at, needs.past - len(before), progress)
        past = [Moment(moment.frame, padded(moment.means, np.nan)) for moment in observed]
        rows = np.arange(len(gaussians))
        past += [
            Moment.of(frame, seen, np.where(rows < len(seen), rows, -1))
            for frame, seen in before[-needs.past :]
        ]
    return Content(gaussians, step.frame, tuple(past))
