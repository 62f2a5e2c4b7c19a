"""Dustbin mass: a histogram whose range selects Gaussians, and the totals of each group."""

from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import Theme, ramp
from gsviewer.inspection.tables import Table
from gsviewer.inspection.views.correspondence import tables
from gsviewer.inspection.views.correspondence.findings import BINS
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.styling import label
from gsviewer.ui.table import TablePanel
from gsviewer.ui.views.figure import Figure


class DustbinPanel(QWidget):
    def __init__(self, view: CorrespondenceView, inspector: Inspector) -> None:
        super().__init__()
        self._view = view
        self.plot, self.totals = Histogram(view, inspector), TablePanel(inspector, most=4)
        self.plot.setMinimumHeight(84)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(label("Unmatched mass. Drag over it to select.", "faint", self.plot.meaning))
        column.addWidget(self.plot, 1)
        column.addWidget(self.totals)
        view.relisted.connect(self._refresh)

    def showEvent(self, event: QEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            findings = self._view.findings
            self.totals.show_table(tables.dustbin_table(findings) if findings else Table(""))


class Histogram(Figure):
    def __init__(self, view: CorrespondenceView, inspector: Inspector) -> None:
        meaning = (
            "How many Gaussians of both states have this much dustbin mass: 0 is matched, 1 is born or dead."
        )
        super().__init__(inspector, "Dustbin mass", meaning)
        self._view = view
        self._grabbed = 0  # the bin where the drag began
        self._bins: tuple[int, int] | None = None  # the first and last that are selected
        self._region: Any = None
        view.relisted.connect(self.refresh)
        view.selecting.focus.changed.connect(self._follow_selection)

    def table(self) -> Table:
        return tables.histogram_table(self._view.findings) if self._view.findings else Table(self.title)

    def draw(self, item: Any, theme: Theme) -> str:
        import pyqtgraph

        self._region = None
        if not self._view.findings:
            return self._view.summary()
        lows, highs, *sides = np.array([row.cells for row in self.table().rows], float).T
        # Nearly every Gaussian is matched, so the rest show only on a logarithmic scale.
        heights = np.log10(np.maximum(3 * sum(sides), 1))
        colours = [
            QColor.fromRgbF(*colour) for colour in ramp()[(lows / lows[-1] * 255).astype(int)].tolist()
        ]
        item.addItem(
            pyqtgraph.BarGraphItem(x0=lows, x1=highs - 0.006, height=heights, brushes=colours, pen=None)
        )
        shade = QColor(theme.accent)
        shade.setAlphaF(0.25)
        self._region = pyqtgraph.LinearRegionItem(brush=shade, pen=theme.accent, movable=False)
        item.addItem(self._region)
        self._show_region()
        powers = range(0, int(heights.max()) + 1, 1 + int(heights.max() > 3.5))
        counts = [(np.log10(3 * 10**power), f"{10**power:,}") for power in powers]
        self.label_upright(item.getAxis("left"), counts, "Gaussians of both states", theme)
        self.name_axis(item.getAxis("bottom"), "dustbin mass", theme)
        item.getAxis("bottom").setTicks([[(0, "0"), (0.5, "0.5"), (1, "1")]])
        item.setRange(xRange=(-0.02, 1.02), yRange=(0, max(heights.max(), 1) + 0.3), padding=0)
        return ""

    def targets(self) -> list[tuple[float, float]]:
        return [((place + 0.5) / BINS, 0.25) for place in range(BINS)]

    def hint(self, x: float, y: float) -> str:
        if not (findings := self._view.findings):
            return self.meaning
        count, low = findings.histogram[:, _bin(x)].sum(), _bin(x) / BINS
        return f"{count:,} Gaussians have dustbin mass {low:g} to {low + 1 / BINS:.2g}. {self.meaning}"

    def clicked(self, x: float, y: float) -> None:
        self._grabbed = _bin(x)
        self._select((self._grabbed, self._grabbed))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        moved = isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseMove
        if moved and isinstance(event, QMouseEvent) and event.buttons() & Qt.MouseButton.LeftButton:
            here = _bin(self.place_of(event.position().toPoint())[0])
            self._select((min(here, self._grabbed), max(here, self._grabbed)))
        return super().eventFilter(watched, event)

    def _select(self, bins: tuple[int, int]) -> None:
        if bins != self._bins:
            self._view.selecting.dustbin_range(*bins)
            self._bins = bins
            self._show_region()

    def _follow_selection(self) -> None:
        self._bins = None
        self._show_region()

    def _show_region(self) -> None:
        if self._region:
            self._region.setVisible(self._bins is not None)
            if self._bins:
                self._region.setRegion((self._bins[0] / BINS, (self._bins[1] + 1) / BINS))


def _bin(mass: float) -> int:
    return min(max(int(mass * BINS), 0), BINS - 1)
