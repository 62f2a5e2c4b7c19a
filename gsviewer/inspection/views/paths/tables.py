"""The figures of one endpoint, as tables."""

from typing import TYPE_CHECKING

from gsviewer.inspection.tables import GROUP, Column, Row, Table

if TYPE_CHECKING:
    from gsjepa.forecast import Endpoint

_DISAGREEMENT = (
    GROUP,
    Column(
        "SE(3)",
        "Length of the twist between the two routes' motions of the group, about its centroid (eq. 41). "
        "It adds radians to lengths; 0 means that the routes agree.",
        bar=True,
    ),
    Column("Angle", "The angle between the two routes' rotations of the group, in degrees.", "°"),
    Column("Shift", "The distance between where the two routes put the group's centroid, in scene units."),
)
_ERRORS = (
    Column("Forecast", ""),
    Column("Error", "Mean distance from forecast centres to the true ones (FDE), in scene units.", bar=True),
    Column("Ratio", "Its error over that of constant velocity. Under 1 is better than that baseline.", "x"),
)
_FORECASTS = {
    "direct": ("Direct", "The model, in one jump."),
    "composed": ("Composed", "The model, step by step along the route."),
    "static": ("Static", "Baseline: nothing moves."),
    "constant_velocity": ("Const. velocity", "Baseline: each Gaussian keeps its last velocity."),
    "constant_acceleration": ("Const. acceleration", "Baseline: each Gaussian keeps its last acceleration."),
}


def group_table(step: "Endpoint") -> Table:
    figures = (step.group_labels, step.se3_disagreement, step.se3_angle.rad2deg(), step.se3_shift)
    rows = [
        Row(cells, group=cells[0]) for cells in zip(*(column.tolist() for column in figures), strict=True)
    ]
    rows.sort(key=lambda row: row.cells[1], reverse=True)
    return Table(f"Route disagreement at +{step.horizon}", _DISAGREEMENT, tuple(rows))


def error_table(step: "Endpoint") -> Table:
    title = f"Error against the truth at +{step.horizon}"
    if step.fde is None:
        return Table(title, empty=f"{step.note} Try a shorter route or another context frame.")
    yardstick = step.fde.get("constant_velocity") or float("nan")
    rows = tuple(
        Row(
            (name, step.fde[key], step.fde[key] / yardstick),
            strong=key in ("direct", "composed"),
            meaning=meaning,
        )
        for key, (name, meaning) in _FORECASTS.items()
        if key in step.fde
    )
    return Table(title, _ERRORS, rows)
