"""The figures of one endpoint, as tables."""

import math
from collections.abc import Sequence

from gsviewer.inspection.tables import GROUP, SIZE, Column, Row, Table
from gsviewer.inspection.views.paths.display import Contender

_DISAGREEMENT = (
    Column(
        "SE(3)",
        "Length of the twist between the two routes' motions of the group, about its centroid (eq. 41). "
        "It adds radians to lengths; 0 means that the routes agree.",
        bar=True,
    ),
    Column("Angle", "The angle between the two routes' rotations of the group, in degrees.", "°", small=1e-2),
    Column("Shift", "The distance between where the two routes put the group's centroid, in scene units."),
)
_IN_SPACE = "Mean distance between the two routes' centres (eq. 69), in scene units."
_IN_LATENT = "Distance between the two routes' latent states, over all levels (eq. 68)."
_ERROR = "Mean distance from forecast centres to the true ones (FDE), in scene units."
_ERRORS = (
    Column("Forecast", ""),
    Column("Error", _ERROR, bar=True),
    Column("Ratio", "Its error over that of constant velocity. Under 1 is better than that baseline.", "x"),
)
_ROUTES = {"direct": "The forecast in one jump.", "composed": "The forecast step by step along the route."}
BASELINES = {
    "static": ("Static", "Baseline: nothing moves."),
    "constant_velocity": ("Const. velocity", "Baseline: each Gaussian keeps its last velocity."),
    "constant_acceleration": ("Const. acceleration", "Baseline: each Gaussian keeps its last acceleration."),
}


def group_table(it: Contender) -> Table:
    """Worst first: by disagreement, or by error where only one route was saved."""
    step, route, both = it.step, it.routes[-1], len(it.routes) > 1
    error = Column("Error", f"The group's mean distance from the truth on the {route} route, in scene units.")
    errors = step.group_fde[route] if step.group_fde else step.se3_shift * math.nan
    gaps = (step.se3_disagreement, step.se3_angle.rad2deg(), step.se3_shift) if both else ()
    figures = (step.group_labels, step.group_sizes, *gaps, errors)
    rows = [
        Row(cells, group=cells[0]) for cells in zip(*(column.tolist() for column in figures), strict=True)
    ]
    rows.sort(key=lambda row: row.cells[2] if row.cells[2] == row.cells[2] else -1, reverse=True)
    title = f"{it.name}: {'route disagreement' if both else 'error by group'}"
    return Table(
        f"{title} at +{step.horizon}", (GROUP, SIZE, *_DISAGREEMENT[: len(gaps)], error), tuple(rows)
    )


def contest_table(contenders: Sequence[Contender]) -> Table:
    """A column for each model, with every figure that the verdict on them goes by."""

    def errors(name: str, key: str, meaning: str, strong: bool = False) -> list[Row]:
        values = [it.step.fde[key] for it in contenders if it.step.fde and key in it.step.fde]
        return [Row((name, *values), None, strong, f"{meaning} {_ERROR}")] if len(values) > 1 else []

    latents = (math.nan if (known := it.step.latent_distance) is None else known for it in contenders)
    rows = [
        Row(("Route distance", *(it.step.route_distance for it in contenders)), None, True, _IN_SPACE),
        Row(("Latent distance", *latents), None, True, _IN_LATENT),
    ]
    for route, meaning in _ROUTES.items():
        rows += errors(f"{route.title()} error", route, meaning, strong=True)
    for key, (name, meaning) in BASELINES.items():
        rows += errors(name, key, meaning)
    columns = (
        Column("Figure", ""),
        *(Column(it.name, f"Of {it.name}; less is better.") for it in contenders),
    )
    return Table(f"Both models at +{contenders[0].step.horizon}", columns, tuple(rows))


def error_table(contenders: Sequence[Contender]) -> Table:
    step = contenders[0].step
    title = f"Error against the truth at +{step.horizon}"
    if step.fde is None:
        return Table(title, empty=f"{step.note} {contenders[0].remedy}")
    yardstick = step.fde.get("constant_velocity") or math.nan
    entries = [
        (forecast_name(it, route, len(contenders) > 1), it.step.fde[route], True, _ROUTES[route])
        for it in contenders
        for route in it.routes
        if it.step.fde
    ]
    entries += [
        (name, step.fde[key], False, meaning) for key, (name, meaning) in BASELINES.items() if key in step.fde
    ]
    rows = (
        Row((name, error, error / yardstick), None, strong, meaning)
        for name, error, strong, meaning in entries
    )
    return Table(title, _ERRORS, tuple(rows))


def forecast_name(it: Contender, route: str, named: bool) -> str:
    return f"{it.name}, {route}" if named else route.title()
