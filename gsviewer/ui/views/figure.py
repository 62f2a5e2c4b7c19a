"""A plot that also stands on its own, in a file, where no tooltip says what its axes and colours are."""

from html import escape
from typing import Any

import numpy as np

from gsviewer.inspection.palette import Theme, ramp
from gsviewer.ui.plots import Plot

_LABEL_ROOM = 12  # pixels; pyqtgraph drops a label that does not fit beside its axis

Ticks = list[tuple[float, str]]


class Figure(Plot):
    on_paper = False  # while it is written to a file, which has more room and takes no clicks
    _bar: Any = None

    def name_axis(self, axis: Any, name: str, theme: Theme) -> None:
        """On paper only."""
        axis.setLabel(escape(name) if self.on_paper else "", color=theme.faint)
        axis.showLabel(self.on_paper)

    def label_upright(self, axis: Any, ticks: Ticks, name: str, theme: Theme) -> None:
        """Gives a vertical axis its ticks and its name, and room for both."""
        metrics = self.fontMetrics()
        widest = max((metrics.horizontalAdvance(text) for _, text in ticks), default=0)
        axis.setTicks([ticks])
        axis.setStyle(hideOverlappingLabels=False)  # or those at its ends are dropped
        axis.setWidth(widest + _LABEL_ROOM + (metrics.height() + 4) * self.on_paper)
        self.name_axis(axis, name, theme)

    def show_scale(self, item: Any, ticks: Ticks, name: str, theme: Theme) -> None:
        """The ramp as a bar from 0 to 1. With no ticks there is none."""
        import pyqtgraph

        if self._bar is None:
            if not ticks:
                return
            scale = pyqtgraph.ColorMap(None, (255 * ramp()[::15]).astype(np.uint8))
            self._bar = pyqtgraph.ColorBarItem((0, 1), 8, scale, interactive=False, colorMapMenu=False)
            self._bar.axis.enableAutoSIPrefix(False)
            self._bar.axis.setStyle(tickLength=0)
        if self._bar.parentLayoutItem():
            item.layout.removeItem(self._bar)
        if ticks:
            item.layout.addItem(self._bar, 2, 3)
        self._bar.setVisible(bool(ticks))
        self._bar.axis.setTextPen(theme.faint)
        for side in ("left", "right", "top", "bottom"):
            self._bar.getAxis(side).setPen(theme.window)
        self.label_upright(self._bar.axis, ticks, name, theme)
