"""A `Chart` as a plot."""

import math
from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import Qt

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import Theme
from gsviewer.inspection.tables import Table, number
from gsviewer.inspection.views.paths.charts import Chart
from gsviewer.ui.plots import Plot, discard
from gsviewer.ui.views.figure import Figure

_DECADES = 4  # on show; an exact baseline would otherwise flatten the rest
_MOST_MARKERS = 24
_MOST_JOINED = 100  # points; Qt is very slow to smooth one long, wide line
_LEGEND_ROW, _LEGEND_ROWS = 17, 8


class CurvePlot(Figure):
    def __init__(self, inspector: Inspector, title: str, meaning: str) -> None:
        super().__init__(inspector, title, meaning)
        self.shown = Chart("")
        self._legend: Any = None
        self._places: dict[float, float] = {}  # for each x, the height of the first curve that has it
        inspector.view_changed.connect(self.refresh)
        inspector.session.selection.changed.connect(self.refresh)

    def chart(self, theme: Theme) -> Chart:
        raise NotImplementedError

    def waits(self) -> bool:
        return waits_for_forecast(self)

    def table(self) -> Table:
        return self.shown.table(self.title)

    def marker(self) -> float | None:
        """The x at which the rest of the window stands."""
        return None

    def targets(self) -> list[tuple[float, float]]:
        return sorted(self._places.items())

    def hint(self, x: float, y: float) -> str:
        if (near := self.nearest(x)) is None:
            return self.meaning
        values = (f"{it.name} {number(y)}" for it in self.shown.curves for x, y in it.points if x == near)
        return f"{self.meaning} At {near:g}: {'; '.join(values)}."

    def nearest(self, x: float) -> float | None:
        return min(self._places, key=lambda place: abs(place - x), default=None)

    def draw(self, item: Any, theme: Theme) -> str:
        import pyqtgraph

        self.shown = chart = self.chart(theme)
        self._places = {}
        if self._legend:
            old = [part for entry in self._legend.items for part in entry]
            self._legend.clear()
            discard(old)
        points = np.array([point for curve in chart.curves for point in curve.points]).reshape(-1, 2)
        if not np.isfinite(points[:, 1]).any():
            return chart.empty or "There is nothing to plot yet."
        if self._legend is None:
            self._legend = pyqtgraph.LegendItem(verSpacing=-7, horSpacing=2)
            item.layout.addItem(self._legend, 2, 3, 2, 1, Qt.AlignmentFlag.AlignTop)
        self._legend.setLabelTextColor(theme.faint)
        top = float(np.nanmax(points[:, 1]))
        logarithmic = chart.logarithmic and top > 0
        floor = max(np.nanmin(points[:, 1]), top / 10**_DECADES)
        for curve in chart.curves:
            xs, ys = np.array(curve.points, float).reshape(-1, 2).T
            pen = self.pen(curve.colour, curve.width, curve.dashes)
            ys = np.log10(np.maximum(ys, floor)) if logarithmic else ys
            known = np.isfinite(ys)
            self._places = dict(zip(xs[known].tolist(), ys[known].tolist(), strict=True)) | self._places
            # Not `item.plot`, which recomputes its curve for each of the menu's options.
            item.addItem(line := pyqtgraph.PlotCurveItem(xs, ys, pen=pen, antialias=True, connect="finite"))
            line.setZValue(curve.width >= 2)
            if len(xs) > _MOST_JOINED and not curve.dashes:
                line.setSegmentedLineMode("on")
            if known.sum() == 1 or (curve.width >= 2 and len(xs) <= _MOST_MARKERS):
                size, brush = curve.width + 3, curve.colour
                item.addItem(
                    dots := pyqtgraph.ScatterPlotItem(xs[known], ys[known], size=size, brush=brush, pen=None)
                )
                dots.setZValue(line.zValue())
            if len(chart.curves) > 1:
                self._legend.addItem(line, _escaped(curve.name))
        self._legend.setFixedHeight(_LEGEND_ROW * min(len(chart.curves) + 1, _LEGEND_ROWS))
        if not self.on_paper and (marker := self.marker()) is not None:
            item.addItem(pyqtgraph.InfiniteLine(marker, pen=self.pen(theme.faint, 1, (2, 3))))
        low, high = (math.log10(floor) - 0.1, math.log10(top) + 0.1) if logarithmic else (0, 1.15 * top or 1)
        first, last = points[:, 0].min(), points[:, 0].max()
        item.setRange(
            xRange=(first - 0.5 * (first == last), last + 0.5 * (first == last)),
            yRange=(low, high),
            padding=0.05,
        )
        heights = _log_ticks(low, high) if logarithmic else _ticks(0, high, 3)
        self.label_upright(item.getAxis("left"), heights, chart.up, theme)
        item.getAxis("bottom").setTicks(
            [[(x, f"{x:,.0f}") for x, _ in _ticks(first, last, 8) if x == round(x)]]
        )
        item.getAxis("bottom").setLabel(
            escape(f"{chart.across} ({chart.state})") if chart.state else chart.across, color=theme.faint
        )
        return ""


def waits_for_forecast(plot: Plot) -> bool:
    """A new scene has no outcome, and the old one's curves must not stand beside it."""
    forecasting = plot.inspector.session.forecasting
    return not forecasting.current and (forecasting.outcome.value is not None or plot.widget is None)


def _escaped(text: str) -> str:
    """pyqtgraph reads its labels as HTML, and a model's name is the user's text."""
    return escape(text if len(text) <= 27 else f"{text[:10]}…{text[-16:]}")


def _tick_text(value: float) -> str:
    return f"{value:,g}".replace("e-0", "e-").replace("e+0", "e")


def _ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    if high <= low:
        return [(low, f"{low:g}")]
    unit = 10 ** math.floor(math.log10((high - low) / most))
    step = next(digit * unit for digit in (1, 2, 5, 10) if (high - low) / (digit * unit) <= most + 0.5)
    return [
        (n * step, _tick_text(n * step)) for n in range(math.ceil(low / step), math.floor(high / step) + 1)
    ]


def _log_ticks(low: float, high: float) -> list[tuple[float, str]]:
    digits = (
        (1,)
        if high - low > 2
        else (1, 3)
        if high - low > 1
        else (1, 2, 5)
        if high - low > 0.7
        else (1, 1.5, 2, 3, 5, 7)
    )
    values = (
        digit * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for digit in digits
    )
    return [(math.log10(value), _tick_text(value)) for value in values if low <= math.log10(value) <= high]
