"""A count for each kind of event, under its marker. A click shows that kind alone."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from gsviewer.inspection.annotations import draw_mark
from gsviewer.inspection.views.correspondence.signs import KINDS
from gsviewer.inspection.views.correspondence.tables import F1, counts
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.pen import QtPen
from gsviewer.ui.styling import tooltip


class Tile(QAbstractButton):
    def __init__(self, view: CorrespondenceView, kind: int) -> None:
        super().__init__()
        self._view, self._kind, self._sign = view, kind, KINDS[kind]
        self.count: int | None = None
        self._f1: float | None = None
        self.setAccessibleName(f"{self._sign.name}s")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: view.sieve.set(view.sieve.value.toggled(kind)))
        view.relisted.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        findings = self._view.findings
        self.count = counts(findings)[self._kind] if findings else None
        self._f1 = [*findings.scores.f1.values()][self._kind] if findings and findings.scores else None
        scored = self._f1 is not None
        advice = "Click to show only these, and again for all."
        words = f"{self.count or 0:,} {self._noun}. {self._sign.meaning} {advice}"
        self.setToolTip(tooltip(words + f" F1: {F1.meaning}" * scored))
        self.setFixedHeight((2 + scored) * (self.fontMetrics().height() + 1) + 10)
        self.update()

    @property
    def _noun(self) -> str:
        return self._sign.name.lower() + "s" * (self.count != 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, on = self._view.session.look.value.theme, self._view.sieve.value.kinds[self._kind]
        with QPainter(self) as painter:
            pen, middle = QtPen(painter), self.width() / 2
            pen.box(0, 0, self.width(), self.height(), theme.accent if self.hasFocus() else theme.line, 5)
            pen.box(1, 1, self.width() - 2, self.height() - 2, theme.field if on else theme.window, 4)
            painter.setOpacity(1 if on else 0.4)
            first, line = 5 + pen.line_height / 2, pen.line_height + 1
            count = "" if self.count is None else _short(self.count)
            left = middle - (pen.measure(count, True) + 17) / 2
            draw_mark(pen, left + 6, first + 1, self._sign.shape, self._sign.colour(theme))
            pen.text(left + 17, first + 1, count, theme.text, True)
            words = [self._noun]
            if self._f1 is not None:
                words.append("F1 n/a" if math.isnan(self._f1) else f"F1 {self._f1:.2f}")
            for place, text in enumerate(words, 1):
                colour = theme.faint if place > 1 else theme.text
                pen.text(middle - pen.measure(text) / 2, first + place * line, text, colour)


def _short(count: int) -> str:
    return (
        f"{count:,}" if count < 10**4 else f"{count / 1e3:.3g}k" if count < 999_500 else f"{count / 1e6:.3g}M"
    )
