"""The plan as a matrix, with the dustbin's row and column. A click opens a cell, or selects its edge."""

import math
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.palette import DARK, Theme, group_colour, ramp, rgb
from gsviewer.inspection.tables import Table, number
from gsviewer.inspection.views.correspondence.matrix import Matrix, Ranking, Window
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.controls import button
from gsviewer.ui.styling import label
from gsviewer.ui.views.figure import Figure, Ticks

_MEANING = (
    "Mass from the first state (down) to the second (across), ordered by group. Purple is little, yellow all."
)
_SHARES = (0, 0.1, 0.25, 0.5, 1)  # on the colour bar, which goes by their roots
_NAMED = 12  # the most groups that are numbered along an axis


class MatrixPanel(QWidget):
    def __init__(self, view: CorrespondenceView, inspector: Inspector) -> None:
        super().__init__()
        self.plot = MatrixPlot(view, inspector)
        self.plot.setMinimumHeight(120)
        row = QHBoxLayout()
        row.addWidget(self.plot.caption, 1)
        row.addWidget(self.plot.up)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(row)
        column.addWidget(self.plot, 1)


class MatrixPlot(Figure):
    def __init__(self, view: CorrespondenceView, inspector: Inspector) -> None:
        super().__init__(inspector, "Plan matrix", _MEANING)
        self.matrix: Matrix | None = None
        self.caption = label(role="faint", meaning=_MEANING, wrap=True)
        self.up = button("Up", "Back to the coarser matrix", self._go_up)
        self.up.setEnabled(False)
        self._view = view
        self._path: list[Window] = []  # the cells that have been opened
        self._work = view.session.jobs.lane("matrix")
        view.relisted.connect(self._follow_match)
        view.selecting.focus.changed.connect(self._follow_selection)

    def showEvent(self, event: QEvent) -> None:
        self._view.pursuit.find_groups()  # an export asks this way too, while it is hidden
        self._update(wanted=True)

    def table(self) -> Table:
        return self.matrix.table() if self.matrix else Table(self.title)

    def draw(self, item: Any, theme: Theme) -> str:
        import pyqtgraph

        self.up.setEnabled(bool(self._path))
        if not (matrix := self.matrix):
            self.caption.clear()
            return "Ordering the plan…" if self._work.busy else self._view.summary()
        self.caption.setText(f"{matrix.grain}. Click to {'select' if matrix.single else 'open'}.")
        shares = matrix.shares  # on a dark ground in either theme, since yellow is lost on white
        colours = np.where(
            shares[..., None] > 0, ramp()[(255 * np.sqrt(shares)).astype(int)], rgb(DARK.field)
        )
        height, width = np.subtract(shares.shape, 1).tolist()
        # The dustbin's row and column stand off from the rest, and are wide enough to see.
        for rows, top, tall in _bands(height):
            for columns, left, wide in _bands(width):
                image = pyqtgraph.ImageItem(
                    (255 * colours[rows, columns]).astype(np.uint8), axisOrder="row-major", levels=(0, 255)
                )
                image.setRect(left, top, wide, tall)
                item.addItem(image)
        for side, (along, other) in enumerate(((height, width), (width, height))):
            self._label(item, side, _show_groups(item, side, matrix.groups(side), along, other), theme)
            if focus := self._view.selecting.focus.value:
                shade, chosen = QColor(DARK.text), matrix.cells_of(side, focus.rows)
                shade.setAlphaF(0.22)
                if len(chosen) < along:
                    _bars(item, side, chosen, chosen + 1, (0, _edge(other)), [shade] * len(chosen))
        scale = [(math.sqrt(share), f"{share:g}") for share in _SHARES if self.on_paper]
        self.show_scale(item, scale, "mass per Gaussian", theme)
        item.invertY(True)
        item.setRange(
            xRange=(-0.04 * width, _edge(width) * 1.02), yRange=(0, _edge(height) + 0.04 * height), padding=0
        )
        return ""

    def targets(self) -> list[tuple[float, float]]:
        down, across = (
            [*(cell + 0.5 for cell in range(size - 1)), _edge(size - 1) - _bin(size - 1) / 2]
            for size in (self.matrix.mass.shape if self.matrix else (1, 1))
        )
        return [(x, y) for y in down for x in across]

    def hint(self, x: float, y: float) -> str:
        if not (self.matrix and (cell := self._cell(x, y))):
            return self.meaning
        names = (self.matrix.name(side, index) for side, index in enumerate(cell))
        return f"From {' to '.join(names)}: mass {number(float(self.matrix.mass[cell]))}"

    def clicked(self, x: float, y: float) -> None:
        if not ((matrix := self.matrix) and (cell := self._cell(x, y))):
            return
        rows = np.concatenate([matrix.rows_in(side, index) for side, index in enumerate(cell)])
        if matrix.single and len(rows):
            self._view.selecting.gaussian(int(rows[0]), visit=True)
        elif len(rows):
            self._view.selecting.many(rows, "Cell")
            self._open([*self._path, matrix.opened(*cell)])

    def _label(self, item: Any, side: int, groups: Ticks, theme: Theme) -> None:
        assert self.matrix
        cells, state = self.matrix.mass.shape[side] - 1, self.matrix.ranking.findings.pair[side]
        ticks = [*groups, (_edge(cells) - _bin(cells) / 2, "dustbin" if self.on_paper else "bin")]
        which = ", ".join(filter(None, (state.title, state.detail)))
        name = f"{('source', 'target')[side]} {'group' if groups else 'Gaussians'} ({which})"
        axis = item.getAxis("bottom" if side else "left")
        axis.setStyle(tickLength=0)
        if side:
            axis.setTicks([ticks])
            self.name_axis(axis, name, theme)
        else:
            self.label_upright(axis, ticks, name, theme)

    def _cell(self, x: float, y: float) -> tuple[int, int] | None:
        assert self.matrix
        height, width = np.subtract(self.matrix.mass.shape, 1).tolist()
        inside = 0 <= y < _edge(height) and 0 <= x < _edge(width)
        return (min(int(y), height), min(int(x), width)) if inside else None

    def _go_up(self) -> None:
        if self._path:  # the button is disabled only when the plot is next drawn
            self._open(self._path[:-1])

    def _open(self, path: list[Window]) -> None:
        assert self.matrix
        work = partial(Matrix.of, self.matrix.ranking, path[-1] if path else None)
        self._work.submit(lambda _: work(), partial(self._show, path), self._view.session.complain)

    def _show(self, path: list[Window], matrix: Matrix) -> None:
        self._path, self.matrix = path, matrix
        self.refresh()

    def _follow_match(self) -> None:
        self._update(wanted=self.isVisible())

    def _update(self, *, wanted: bool) -> None:
        findings = self._view.findings
        if not self.matrix or self.matrix.ranking.findings is not findings:
            self._work.cancel()
            self.matrix, self._path = None, []
            if findings and wanted:
                shown = partial(self._show, [])
                self._work.submit(
                    lambda _: Matrix.of(Ranking.of(findings)), shown, self._view.session.complain
                )
        self.refresh()

    def _follow_selection(self) -> None:
        """An opened matrix moves to hold the selection."""
        matrix, focus = self.matrix, self._view.selecting.focus.value
        if matrix and self._path and focus and not focus.label and not matrix.holds(focus.rows):
            self._open([matrix.ranking.around(focus.rows)])
        self.refresh()


def _show_groups(item: Any, side: int, groups: Any, along: int, other: int) -> Ticks:
    """Draws their colours, and gives their labels. A cell of several is grey, and named after the first."""
    first, last = groups
    starts = np.flatnonzero(np.diff(first, prepend=-2))
    ends = np.append(starts[1:], along)[: len(starts)]
    brushes = [group_colour(label) for label in np.where(first == last, first, -1)[starts].tolist()]
    start = _edge(other) + 0.012 * other if side else -0.035 * other
    _bars(item, side, starts, ends, (start, start + 0.023 * other), brushes)
    ticks = [((a + b) / 2, str(first[a])) for a, b in zip(starts, ends, strict=True) if first[a] >= 0]
    stride = 1 if len(ticks) <= _NAMED else math.ceil(2 * len(ticks) / _NAMED)
    return ticks[: len(ticks) - stride // 2 : stride]


def _bars(item: Any, side: int, starts: Any, ends: Any, across: tuple[float, float], brushes: Any) -> None:
    """Along the rows of the matrix for side 0, and along its columns for side 1."""
    import pyqtgraph

    spans = (across, (starts, ends)) if side == 0 else ((starts, ends), across)
    (x0, x1), (y0, y1) = ((np.broadcast_to(end, len(starts)) for end in span) for span in spans)
    if len(starts):
        pen = pyqtgraph.mkPen(None)
        item.addItem(pyqtgraph.BarGraphItem(x0=x0, x1=x1, y0=y0, y1=y1, brushes=brushes, pen=pen))


def _bin(cells: int) -> float:
    """How wide the dustbin's cells are drawn."""
    return max(1.0, 0.06 * cells) if cells > 8 else 0.12 * max(cells, 1)


def _edge(cells: int) -> float:
    return 1.025 * cells + _bin(cells)


def _bands(cells: int) -> list[tuple[slice, float, float]]:
    """The cells, start and extent of the plan and of the dustbin along one axis."""
    dustbin = (slice(cells, None), _edge(cells) - _bin(cells), _bin(cells))
    return [(slice(cells), 0, cells), dustbin] if cells else [dustbin]
