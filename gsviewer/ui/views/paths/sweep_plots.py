"""The heat map of routes against groups, and disagreement along the sequence."""

import math
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QGraphicsRectItem

from gsjepa.forecast.routes import format_partition
from gsviewer.inspection.choices import Selection
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import Theme, group_colour, rgb, scale_colours
from gsviewer.inspection.tables import Table, number
from gsviewer.inspection.views.paths.charts import DISAGREEMENT, Chart, HeatMap, heat_map, sequence_chart
from gsviewer.inspection.views.paths.sweeps import ROUTES, SEQUENCE
from gsviewer.inspection.views.paths.view import PathsView
from gsviewer.ui.views.figure import Figure
from gsviewer.ui.views.paths.curves import CurvePlot, waits_for_forecast

_REACH = 8  # pixels from a point of the curve
_STRIP = 0.3  # the height of the groups' colours under the map, in rows


class HeatMapPlot(Figure):
    def __init__(self, view: PathsView, inspector: Inspector) -> None:
        meaning = "SE(3) disagreement of each group (eq. 41), on other routes to the same horizon."
        super().__init__(inspector, "Routes by group", meaning)
        self.shown = heat_map((), ())
        self._view = view
        for signal in (view.changed, view.sweeps.changed, view.session.selection.changed):
            signal.connect(self.refresh)

    def draw(self, item: Any, theme: Theme) -> str:
        import pyqtgraph

        sweeps, comparison = self._view.sweeps, self._view.comparison
        sweeps.want(ROUTES, True)
        whole, group = self._whole(), self._view.session.selection.value.group
        self.shown = shown = whole.worst(group)
        if not comparison:
            return self._view.summary()
        if not shown.groups:
            return sweeps.problem or (
                "Trying other routes…" if shown.routes else "One frame ahead has only one route. Lengthen it."
            )
        values, (rows, columns) = shown.values, shown.values.shape
        top = float(np.nanmax(values))
        colours = scale_colours(values.ravel(), 0, top).reshape(rows, columns, 3)
        colours[np.isnan(values)] = rgb(theme.field)
        strip = np.array([[rgb(group_colour(label)) for label in shown.groups]])
        for pixels, box in (
            (colours, QRectF(0, 0, columns, rows)),
            (strip, QRectF(0, rows + _STRIP / 2, columns, _STRIP)),
        ):
            item.addItem(
                pyqtgraph.ImageItem(
                    (255 * pixels).astype(np.uint8), axisOrder="row-major", levels=(0, 255), rect=box
                )
            )
        if comparison.partition in shown.routes and not self.on_paper:
            self._outline(item, QRectF(0, shown.routes.index(comparison.partition), columns, 1), theme)
        if group in shown.groups:
            self._outline(item, QRectF(shown.groups.index(group), 0, 1, rows), theme)
        item.invertY(True)
        item.setRange(xRange=(0, columns), yRange=(0, rows + 1.5 * _STRIP), padding=0.01)
        names = [(row + 0.5, name) for row, name in enumerate(shown.names)]
        self.label_upright(item.getAxis("left"), names, "route", theme)
        labels = [(column + 0.5, str(label)) for column, label in enumerate(shown.groups)]
        room = (self.widget if self.on_paper else self).width() - 170
        item.getAxis("bottom").setTicks([labels[:: math.ceil(26 * columns / max(room, 26))]])
        state = _state(self._view, f"the worst of {len(whole.groups):,}" * (columns < len(whole.groups)))
        item.getAxis("bottom").setLabel(escape(f"group ({state})") if state else "group", color=theme.faint)
        for side in ("left", "bottom"):
            item.getAxis(side).setStyle(tickLength=0, hideOverlappingLabels=False)
        shares = (0, 0.5, 1) if self.on_paper else (0, 1)
        self.show_scale(item, [(it, number(it * top) if it else "0") for it in shares], DISAGREEMENT, theme)
        return ""

    def waits(self) -> bool:
        return waits_for_forecast(self)

    def table(self) -> Table:
        self._view.sweeps.require(ROUTES)
        return self._whole().table(self.title)

    def clicked(self, x: float, y: float) -> None:
        """A route's name loads it, and a cell also selects its group."""
        row, column = math.floor(y), math.floor(x)
        if 0 <= column < len(self.shown.groups):
            self._view.session.selection.set(Selection(group=self.shown.groups[column]))
        if 0 <= row < len(self.shown.routes):
            self._view.session.forecasting.request.update(partition=self.shown.routes[row])
        self._view.sweeps.resume()

    def targets(self) -> list[tuple[float, float]]:
        return [
            (x + 0.5, y + 0.5) for y in range(len(self.shown.routes)) for x in range(len(self.shown.groups))
        ]

    def hint(self, x: float, y: float) -> str:
        row, column, shown = math.floor(y), math.floor(x), self.shown
        if not (0 <= row < len(shown.routes) and 0 <= column < len(shown.groups)):
            return self.meaning
        cell = f"Route {format_partition(shown.routes[row])}, group {shown.groups[column]}"
        return f"{cell}: SE(3) disagreement {number(shown.values[row][column])}. Click to load this route."

    def hideEvent(self, event: QHideEvent) -> None:
        self._view.sweeps.want(ROUTES, False)

    def _whole(self) -> HeatMap:
        sweeps = self._view.sweeps
        return heat_map([route for _, route in sweeps.keys(ROUTES)], sweeps.samples(ROUTES))

    def _outline(self, item: Any, box: QRectF, theme: Theme) -> None:
        outline = QGraphicsRectItem(box)
        outline.setPen(self.pen(theme.text, 1.5))
        item.addItem(outline)


class SequencePlot(CurvePlot):
    def __init__(self, view: PathsView, inspector: Inspector) -> None:
        meaning = (
            "SE(3) disagreement (eq. 41) on this route from each context frame. "
            "Click to jump to the worst moment, or click a point to forecast from there."
        )
        super().__init__(inspector, "Along the sequence", meaning)
        self._view = view
        view.sweeps.changed.connect(self.refresh)

    def chart(self, theme: Theme) -> Chart:
        sweeps = self._view.sweeps
        sweeps.want(SEQUENCE, True)
        if not (samples := sweeps.samples(SEQUENCE)):
            return Chart("", empty=self._view.summary())
        worst, left = max(samples, key=lambda sample: sample.worst[1]), len(sweeps.missing(SEQUENCE))
        state = f"{left} to go" if left else f"worst at {worst.at}" + ": click to jump" * (not self.on_paper)
        chart = sequence_chart(samples, self._view.session.selection.value.group, theme)
        return replace(chart, state=_state(self._view, state))

    def table(self) -> Table:
        self._view.sweeps.require(SEQUENCE)
        return super().table()

    def marker(self) -> float | None:
        return self._view.comparison.at if self._view.comparison else None

    def clicked(self, x: float, y: float) -> None:
        if self._view.sweeps.problem:
            self._view.sweeps.resume()
        elif (at := self.nearest(x)) is not None:
            across, up = self.widget.getPlotItem().vb.viewPixelSize()
            away = math.hypot((x - at) / across, (y - dict(self.shown.curves[0].points)[at]) / up)
            self._view.go_to(round(at) if away <= _REACH else None)

    def hideEvent(self, event: QHideEvent) -> None:
        self._view.sweeps.want(SEQUENCE, False)


def _state(view: PathsView, usual: str) -> str:
    """Why a sweep has stopped, or else whose it is, where there are two models."""
    if view.sweeps.problem:
        return f"{view.sweeps.problem} Click to go on."
    return ", ".join(filter(None, (*(it.name for it in view.contenders[:-1]), usual)))
