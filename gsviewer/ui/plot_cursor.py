"""The keyboard's way into a plot: arrows move a ring over its targets, and Enter clicks."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from gsviewer.ui.styling import tooltip

if TYPE_CHECKING:
    from gsviewer.ui.plots import Plot

_RADIUS = 7
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_CLICKS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class PlotCursor(QWidget):
    """Lies over the plot while that has the focus."""

    def __init__(self, plot: "Plot") -> None:
        super().__init__(plot)
        self._plot = plot
        self._place: tuple[float, float] | None = None  # in the data's coordinates
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        plot.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        plot.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.FocusIn, QEvent.Type.FocusOut, QEvent.Type.Resize):
            self.setGeometry(self._plot.rect())
            self.setVisible(self._plot.hasFocus())
            self.raise_()
        elif isinstance(event, QKeyEvent) and event.key() in (*_ARROWS, *_CLICKS):
            if event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
                return False
            if kind == QEvent.Type.KeyPress:
                self._press(event.key())
            event.accept()  # as a shortcut override, this keeps the arrows from the Play menu
            return True
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._plot.inspector.session.look.value.theme
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.accent))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, width in ((theme.window, 5), (theme.text, 2)) if self._place in self._targets else ():
                painter.setPen(QPen(QColor(colour), width))
                painter.drawEllipse(self._plot.pixel_of(*self._place or ()), _RADIUS, _RADIUS)

    @property
    def _targets(self) -> list[tuple[float, float]]:
        return self._plot.targets() if self._plot.widget and not self._plot.message.text() else []

    def _press(self, key: int) -> None:
        if not (targets := self._targets):
            return
        if self._place not in targets:
            self._place = targets[0]
        elif key in _CLICKS:
            self._plot.clicked(*self._place)
        else:
            self._place = self._next(targets, self._place, _ARROWS[key])
        corner = self._plot.pixel_of(*self._place) + QPoint(_RADIUS, _RADIUS)
        QToolTip.showText(self.mapToGlobal(corner), tooltip(self._plot.hint(*self._place)), self._plot)
        self.raise_()
        self.update()

    def _next(
        self, targets: list[tuple[float, float]], here: tuple[float, float], way: tuple[int, int]
    ) -> tuple[float, float]:
        """The nearest target that lies that way, or else `here`."""
        view = self._plot.widget.getPlotItem().vb
        offsets = np.subtract(targets, here) / view.viewPixelSize() * (1, 1 if view.yInverted() else -1)
        ahead, aside = offsets @ way, np.abs(offsets @ way[::-1])
        return targets[np.where(ahead > 0, ahead + aside / 2, np.inf).argmin()] if ahead.max() > 0 else here
