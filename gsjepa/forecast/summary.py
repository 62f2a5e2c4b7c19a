"""A comparison as plain numbers."""

import math
from typing import Any

from gsjepa.forecast.comparison import ROUTES, Comparison, Endpoint


def summary(comparison: Comparison) -> dict[str, Any]:
    """Fit for JSON: a figure that does not exist is None."""
    end = comparison
    columns = {
        "label": end.group_labels,
        "size": end.group_sizes,
        "se3_disagreement": end.se3_disagreement,
        "angle_degrees": end.se3_angle.rad2deg(),
        "shift": end.se3_shift,
    }
    for route in ROUTES:
        columns[f"fde_{route}"] = end.group_fde[route] if end.group_fde else end.se3_shift * math.nan
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return {
        "at": end.at,
        "partition": list(end.partition),
        **_figures(end),
        "groups": [{name: _known(value) for name, value in zip(columns, row, strict=True)} for row in rows],
        "steps": [_figures(step) for step in end.steps],
    }


def _figures(end: Endpoint) -> dict[str, Any]:
    return {
        "horizon": end.horizon,
        "frame": end.frame,
        "fde": end.fde,
        "route_distance": end.route_distance,
        "latent_distance": _known(end.latent_distance),
        "note": end.note,
    }


def _known(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
