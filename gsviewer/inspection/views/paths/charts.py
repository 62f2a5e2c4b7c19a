"""The plots' numbers, names and colours, with no Qt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gsjepa.forecast.route_sets import short_name
from gsjepa.forecast.routes import Partition, format_partition
from gsviewer.inspection.palette import Theme, group_colour
from gsviewer.inspection.tables import Column, Row, Table
from gsviewer.inspection.views.paths.display import Contender, route_colour
from gsviewer.inspection.views.paths.tables import BASELINES, forecast_name

if TYPE_CHECKING:
    from gsjepa.forecast.sweeps import Sample

_BASELINE_DASHES = {"static": (1, 2), "constant_velocity": (), "constant_acceleration": (4, 2)}
_SECOND = (3, 2)
_THIN = 1.2
_HORIZON = "frames ahead"
DISAGREEMENT = "SE(3) disagreement"
_MOST_COLUMNS = 40
_OF_ONE_GROUP = {"scene": "Scene", "groups": "Group {}", "gaussians": "Gaussians of {}"}


@dataclass(frozen=True)
class Curve:
    name: str
    points: tuple[tuple[float, float], ...]
    colour: str
    dashes: tuple[int, ...] = ()
    width: float = 2


@dataclass(frozen=True)
class Chart:
    across: str  # what its x is
    curves: tuple[Curve, ...] = ()
    empty: str = ""  # why there are none, and what to do about it
    logarithmic: bool = True
    state: str = ""  # of a chart that is still being filled in
    up: str = ""  # what its y is

    def table(self, title: str) -> Table:
        columns = (Column(name, "") for name in (self.across, *(curve.name for curve in self.curves)))
        curves = [dict(curve.points) for curve in self.curves]
        rows = (Row((x, *(curve.get(x, math.nan) for curve in curves))) for x in sorted(set().union(*curves)))
        return Table(title, tuple(columns), tuple(rows), self.empty)


@dataclass(frozen=True, eq=False)
class HeatMap:
    routes: tuple[Partition, ...]
    groups: tuple[int, ...]
    values: NDArray[np.float64]  # a row for each route; NaN until it is known

    @property
    def names(self) -> list[str]:
        return list(map(short_name, self.routes))

    def worst(self, selected: int | None) -> "HeatMap":
        """As many groups as can be read: the selected one, and those that disagree most."""
        peaks = np.where(
            np.array(self.groups) == selected, np.inf, np.nan_to_num(self.values).max(0, initial=0)
        )
        kept = np.sort(np.argsort(-peaks, kind="stable")[:_MOST_COLUMNS])
        return HeatMap(self.routes, tuple(self.groups[place] for place in kept), self.values[:, kept])

    def table(self, title: str) -> Table:
        columns = (Column(name, "") for name in ("Route", *(f"Group {group}" for group in self.groups)))
        lines = zip(map(format_partition, self.routes), self.values.tolist(), strict=True)
        rows = (Row((route, *values)) for route, values in lines)
        return Table(title, tuple(columns), tuple(rows))


def error_chart(contenders: Sequence[Contender], group: int | None, theme: Theme) -> Chart:
    first = contenders[0]
    if not any(step.fde for step in first.comparison.steps):
        return Chart(_HORIZON, empty=f"Nothing on this route has a score. {first.remedy}")
    curves, steps = [], first.comparison.steps
    for it in contenders:
        for route in it.routes:
            points = tuple((step.horizon, step.fde[route]) for step in it.comparison.steps if step.fde)
            name, dashes = forecast_name(it, route, len(contenders) > 1), () if it is first else _SECOND
            # The direct route is wider, so that it shows from under a composed one that agrees with it.
            curves.append(
                Curve(name, points, route_colour(route, theme), dashes, 4 if route == "direct" else 2)
            )
    for key, pattern in _BASELINE_DASHES.items():
        points = tuple((step.horizon, step.baseline_fde[key]) for step in steps if key in step.baseline_fde)
        curves += [Curve(BASELINES[key][0], points, theme.faint, pattern, _THIN)] if points else []
    if group is not None and (place := _place(first, group)) is not None:
        route = first.routes[-1]
        points = tuple(
            (step.horizon, float(step.group_fde[route][place])) for step in steps if step.group_fde
        )
        curves.append(Curve(f"Group {group}, {route}", points, group_colour(group), _SECOND))
    return Chart(_HORIZON, tuple(curves), up="mean centre error (scene units)")


def latent_chart(contenders: Sequence[Contender], group: int | None, theme: Theme) -> Chart:
    """From the second cut on: up to the first, the two routes are one call."""
    curves = []
    levels = {"scene": theme.text, "groups": group_colour(2), "gaussians": group_colour(3)}
    for it in contenders:
        place = _place(it, group)
        for level, colour in levels.items():
            if level in (it.step.latent_distances or ()):
                points = tuple((step.horizon, _latent(step, level, place)) for step in it.comparison.steps)
                name = level.title() if place is None else _OF_ONE_GROUP[level].format(group)
                name = f"{it.name}, {name.lower()}" if len(contenders) > 1 else name
                curves.append(Curve(name, points[1:], colour, () if it is contenders[0] else _SECOND))
    if not any(curve.points for curve in curves):
        return Chart(_HORIZON, empty="A route of one step is the direct route. Add a cut on the timeline.")
    return Chart(_HORIZON, tuple(curves), up="latent distance between the routes")


def sequence_chart(samples: "Sequence[Sample]", group: int | None, theme: Theme) -> Chart:
    curves = [Curve("Worst group", tuple((it.at, it.worst[1]) for it in samples), theme.accent)]
    if group is not None and (
        points := tuple((it.at, it.by_group[group]) for it in samples if group in it.by_group)
    ):
        curves.append(Curve(f"Group {group}", points, group_colour(group), _SECOND, width=1))
    return Chart("context frame", tuple(curves), logarithmic=False, up=DISAGREEMENT)


def training_chart(records: Sequence[dict[str, Any]], theme: Theme) -> Chart:
    def curve(name: str, key: str, colour: str, **style: Any) -> Curve:
        points = ((it["step"], it["validation"][key]) for it in records if key in it.get("validation", ()))
        return Curve(name, tuple(points), colour, **style)

    routes = (curve(route.title(), route, route_colour(route, theme)) for route in ("direct", "composed"))
    steady = curve(BASELINES["constant_velocity"][0], "constant_velocity", theme.faint, width=_THIN)
    losses = tuple((it["step"], it["loss"]["total"]) for it in records if "total" in it.get("loss", ()))
    curves = (*routes, steady, Curve("Training loss", losses, theme.text, _SECOND, width=_THIN))
    return Chart("step", tuple(curve for curve in curves if curve.points), up="validation error, and loss")


def heat_map(routes: Sequence[Partition], samples: "Sequence[Sample]") -> HeatMap:
    known = {sample.partition: sample.se3_disagreement.numpy() for sample in samples}
    groups = tuple(samples[0].group_labels.tolist()) if samples else ()
    values = [known.get(route, np.full(len(groups), np.nan)) for route in routes]
    return HeatMap(tuple(routes), groups, np.reshape(values, (len(routes), len(groups))))


def _place(it: Contender, group: int | None) -> int | None:
    labels = it.step.group_labels.tolist()
    return labels.index(group) if group in labels else None


def _latent(step: Any, level: str, place: int | None) -> float:
    distances = step.latent_distances[level]
    if place is not None and level != "scene":
        distances = distances[place] if level == "groups" else distances[step.groups.index == place]
    return float(distances.nanmean())
