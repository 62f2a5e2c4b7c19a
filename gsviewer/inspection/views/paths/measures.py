"""What a forecast's Gaussians can be coloured by."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gsviewer.inspection.views.paths.display import Contender

if TYPE_CHECKING:
    from gsjepa.forecast.comparison import Endpoint, Route

DISAGREEMENT, EXISTENCE = "disagreement", "existence"

_SAMPLE = 50_000


@dataclass(frozen=True)
class Measure:
    title: str
    note: str
    known: Callable[[Contender], object]
    values: "Callable[[Any, Route], Any]"  # of an endpoint; one for each row of the context frame, or more


def _by_group(step: "Endpoint", values: Any) -> NDArray[np.floating]:
    return np.append(values.numpy(), np.nan)[step.groups.index.numpy()]


def _latent(step: Any, route: "Route") -> Any:
    levels = step.latent_distances
    return levels["gaussians"] if "gaussians" in levels else _by_group(step, levels["groups"])


MEASURES = {
    DISAGREEMENT: Measure(
        "SE(3) disagreement",
        "of each group",
        lambda it: len(it.routes) > 1,
        lambda step, route: _by_group(step, step.se3_disagreement),
    ),
    "route-distance": Measure(
        "Route distance",
        "scene units",
        lambda it: len(it.routes) > 1,
        lambda step, route: step.route_distances,
    ),
    "centre-error": Measure(
        "Centre error",
        "scene units; grey has no truth",
        lambda it: it.step.pairs,
        lambda step, route: step.errors[route],
    ),
    "covariance-error": Measure(
        "Covariance error",
        "affine-invariant",
        lambda it: it.step.pairs,
        lambda step, route: step.covariance_errors[route],
    ),
    "latent-distance": Measure(
        "Latent distance",
        "between the routes",
        lambda it: {"groups", "gaussians"} & set(it.step.latent_distances or ()),
        _latent,
    ),
    EXISTENCE: Measure(
        "Predicted existence",
        "dying Gaussians are not faded",
        lambda it: all(getattr(it.step, route).existence is not None for route in it.routes),
        lambda step, route: getattr(step, route).existence.cpu(),
    ),
}


def column(mode: str, step: "Endpoint", route: "Route") -> NDArray[np.floating]:
    """One value for each row of the route's forecast."""
    return padded(np.asarray(MEASURES[mode].values(step, route)), len(getattr(step, route)), np.nan)


def span(mode: str, contenders: Iterable[Contender]) -> tuple[float, float]:
    """One scale for all of them. It starts at 0, and leaves out the farthest hundredth of the Gaussians."""
    if mode == EXISTENCE:
        return 0.0, 1.0
    known = [it for it in contenders if MEASURES[mode].known(it)]
    if mode == DISAGREEMENT:  # however few Gaussians the worst group has
        return 0.0, max((float(it.step.se3_disagreement.max()) for it in known), default=0.0)
    highest = 0.0
    for values in (column(mode, it.step, route) for it in known for route in it.routes):
        values = values[values > 0]  # most of a real scene is still
        if len(values):
            highest = max(highest, float(np.quantile(values[:: len(values) // _SAMPLE + 1], 0.99)))
    return 0.0, highest


def padded(values: NDArray[Any], rows: int, filler: float) -> NDArray[Any]:
    """For the rows that a model has appended."""
    if len(values) == rows:
        return values
    return np.concatenate([values, np.full((rows - len(values), *values.shape[1:]), filler, values.dtype)])
