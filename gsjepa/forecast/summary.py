"""A comparison as plain numbers."""

import math
from collections.abc import Sequence
from typing import Any

from gsjepa.forecast.comparison import ROUTES, Comparison, Endpoint, Route
from gsjepa.forecast.saved import routes_of
from gsjepa.forecast.verdict import verdict


def summary(comparison: Comparison) -> dict[str, Any]:
    """Fit for JSON: a figure that does not exist is None."""
    end, routes = comparison, routes_of(comparison)
    missing = end.se3_shift * math.nan
    columns = {
        "label": end.group_labels,
        "size": end.group_sizes,
        "se3_disagreement": end.se3_disagreement,
        "angle_degrees": end.se3_angle.rad2deg(),
        "shift": end.se3_shift,
    }
    if len(routes) < len(ROUTES):
        columns |= dict.fromkeys(("se3_disagreement", "angle_degrees", "shift"), missing)
    for route in ROUTES:
        columns[f"fde_{route}"] = end.group_fde[route] if end.group_fde and route in routes else missing
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return {
        "at": end.at,
        "partition": list(end.partition),
        "verdict": verdict(end),
        **_figures(end, routes),
        "groups": [{name: _known(value) for name, value in zip(columns, row, strict=True)} for row in rows],
        "steps": [_figures(step, routes) for step in end.steps],
    }


def _figures(end: Endpoint, routes: Sequence[Route]) -> dict[str, Any]:
    unsaved = dict.fromkeys(set(ROUTES) - set(routes))
    return {
        "horizon": end.horizon,
        "frame": end.frame,
        "fde": end.fde and end.fde | unsaved,
        "route_distance": None if unsaved else end.route_distance,
        "latent_distance": _known(end.latent_distance),
        "note": end.note,
    }


def _known(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
