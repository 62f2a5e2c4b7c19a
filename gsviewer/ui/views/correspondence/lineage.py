"""The lineage graph, under the viewports. A click on a node goes to that Gaussian."""

import math
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QSize
from PySide6.QtGui import QPainterPath, QPolygonF
from PySide6.QtWidgets import QVBoxLayout, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import Theme
from gsviewer.inspection.tables import Table
from gsviewer.inspection.views.correspondence.lineage import Lineage, Node, trace
from gsviewer.inspection.views.correspondence.signs import KINDS
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.rendering.overlays import OUTLINES
from gsviewer.ui.plots import Plot

_HEIGHT = 140
_REACH = 14  # pixels from a node at which a click finds it


class LineagePanel(QWidget):
    """Folded away until it is asked for, since it costs a match for each frame."""

    def __init__(self, view: CorrespondenceView, inspector: Inspector) -> None:
        super().__init__()
        self._view = view
        self.plot = LineagePlot(view, inspector)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.plot)
        self.setMinimumHeight(_HEIGHT)
        view.lineage_shown.changed.connect(self._fold)

    def sizeHint(self) -> QSize:
        return QSize(400, _HEIGHT)

    def setVisible(self, visible: bool) -> None:
        super().setVisible(visible and self._view.lineage_shown.value)

    def _fold(self) -> None:
        self.setVisible(self._view.shown)


class LineagePlot(Plot):
    def __init__(self, view: CorrespondenceView, inspector: Inspector) -> None:
        super().__init__(
            inspector, "Lineage", "The selection's ancestors and descendants. Click a node to go there."
        )
        self.lineage: Lineage | None = None
        self._view = view
        self._asked: object = None
        self._problem = ""
        self._work = view.session.jobs.lane("lineage")
        for signal in (view.relisted, view.selecting.focus.changed):
            signal.connect(self._follow_selection)

    def showEvent(self, event: QEvent) -> None:
        self._trace()  # an export asks this way too, while it is hidden

    def hideEvent(self, event: QEvent) -> None:
        self._asked = None
        self._work.cancel()

    def table(self) -> Table:
        return self.lineage.table() if self.lineage else Table(self.title)

    def draw(self, item: Any, theme: Theme) -> str:
        import pyqtgraph

        if not (lineage := self.lineage):
            advice = "Select a Gaussian or an event of a recorded frame to see its ancestors and descendants."
            return "Tracing the lineage…" if self._work.busy else self._problem or advice
        for (earlier, later), mass in lineage.links.items():
            across = np.linspace(0, 1, 12)
            rise = (lineage.levels[later] - lineage.levels[earlier]) * across**2 * (3 - 2 * across)
            pen = self.pen(theme.faint, 0.5 + 1.2 * mass)
            item.addItem(
                pyqtgraph.PlotCurveItem(
                    earlier[0] + across, lineage.levels[earlier] + rise, pen=pen, antialias=True
                )
            )
        spots = []
        for node, level in lineage.levels.items():
            spot = {"pos": (node[0], level), "symbol": "o"}
            if node in lineage.seeds:
                spots.append(spot | {"size": 25, "brush": theme.window, "pen": self.pen(theme.text, 1.5)})
            if node not in lineage.events:
                spots.append(spot | {"size": 8, "brush": theme.faint, "pen": None})
                continue
            sign = KINDS[lineage.events[node]]
            pen = self.pen(sign.colour(theme), 2.2)
            spots.append(
                spot | {"symbol": _symbol(sign.shape), "size": 14, "brush": theme.window, "pen": pen}
            )
            item.addItem(name := pyqtgraph.TextItem(sign.name, sign.colour(theme), anchor=(0.5, 1.45)))
            name.setPos(node[0], level)
        item.addItem(pyqtgraph.ScatterPlotItem(spots))
        (first, last), levels = lineage.frames, list(lineage.levels.values())
        item.hideAxis("left")
        ticks = [
            (frame, f"frame {frame}" if frame == first else str(frame)) for frame in range(first, last + 1)
        ]
        item.getAxis("bottom").setTicks([ticks])
        margin = 0.5 + 0.2 * (max(levels) - min(levels))
        item.setRange(
            xRange=(first - 0.7, last + 0.5),
            yRange=(min(levels) - margin, max(levels) + 1.4 * margin),
            padding=0,
        )
        return ""

    def targets(self) -> list[tuple[float, float]]:
        return sorted((node[0], level) for node, level in self.lineage.levels.items()) if self.lineage else []

    def hint(self, x: float, y: float) -> str:
        node = self._node(x, y)
        return f"Row {node[1]} of frame {node[0]}. Click to go there." if node else self.meaning

    def clicked(self, x: float, y: float) -> None:
        if node := self._node(x, y):
            self._view.go_to(node)

    def _node(self, x: float, y: float) -> Node | None:
        wide, tall = self.widget.getPlotItem().vb.viewPixelSize()
        levels = self.lineage.levels if self.lineage else {}
        apart = {node: math.hypot((node[0] - x) / wide, (level - y) / tall) for node, level in levels.items()}
        return min((node for node in apart if apart[node] <= _REACH), key=apart.__getitem__, default=None)

    def _follow_selection(self) -> None:
        if self.isVisible():
            self._trace()

    def _trace(self) -> None:
        pursuit = self._view.pursuit
        asked = (pursuit.matches, pursuit.matcher.value, self._view.selecting.nodes())
        if asked != self._asked:
            self._asked = asked
            self._work.cancel()
            self._show("", None)
            if pursuit.matches and asked[2]:
                work = partial(trace, pursuit.matches, *asked[1:])
                self._work.submit(work, partial(self._show, ""), self._show, "Tracing the lineage")

    def _show(self, problem: str, lineage: Lineage | None = None) -> None:
        self._problem, self.lineage = problem, lineage
        self.refresh()


def _symbol(shape: str) -> QPainterPath:
    path = QPainterPath()
    for corners in OUTLINES[shape]:
        path.addPolygon(QPolygonF([QPointF(x / 2, y / 2) for x, y in corners]))
    return path
