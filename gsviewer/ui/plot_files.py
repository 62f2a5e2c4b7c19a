"""A view's plots as SVG, and their numbers as CSV."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from html import escape
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QEvent, QRect, QSize, Qt
from PySide6.QtGui import QPainter, QShowEvent
from PySide6.QtWidgets import QApplication, QStackedLayout

from gsjepa.atomic import atomic_write
from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsviewer.inspection.exporting.files import write_csv
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.views.offers import Export
from gsviewer.ui.plots import Plot
from gsviewer.ui.styling import APPLICATION
from gsviewer.ui.views.figure import Figure
from gsviewer.ui.views.panels import Panels
from gsviewer.ui.workspace import panels_of

_SIZE = QSize(640, 400)


def plot_exports(panels: Panels) -> list[Export]:
    plots = [
        plot for it in panels.widgets for plot in ([it] if isinstance(it, Plot) else it.findChildren(Plot))
    ]
    return [
        Export(plot.title, suffix, partial(write, plot), partial(_ask_for_figures, plot))
        for suffix, write in ((".svg", _write_svg), (".csv", _write_numbers))
        for plot in sorted(plots, key=lambda plot: plot.title)
    ]


def unseen_panels(inspector: Inspector) -> Panels:
    """The widgets of a view that has no window. They need no display."""
    if QApplication.instance() is None:
        QApplication([APPLICATION, "-platform", "offscreen"])
    return panels_of(inspector.view.value, inspector)


def _ask_for_figures(plot: Plot) -> None:
    """A plot computes nothing until it is looked at. Each step is slow, and gets a turn of its own."""
    jobs = plot.inspector.session.jobs
    if "pyqtgraph" not in sys.modules:
        jobs.lane("plot").send(lambda: import_module("pyqtgraph"))
    plot.showEvent(QShowEvent())
    jobs.when_idle(lambda: plot.showEvent(QShowEvent()))  # what it asked for may have changed its subject
    for _ in range(2):  # the first drawing may start the work whose results the second shows
        jobs.when_idle(plot.redraw)


def _write_numbers(plot: Plot, path: Path, progress: Progress) -> None:
    _check_drawn(plot)
    write_csv(plot.table(), path, progress)


def _write_svg(plot: Plot, path: Path, progress: Progress) -> None:
    from PySide6.QtSvg import QSvgGenerator

    _check_drawn(plot)
    svg = QSvgGenerator()
    svg.setTitle(plot.title)
    svg.setDescription(plot.meaning)
    svg.setSize(_SIZE)
    svg.setViewBox(QRect(0, 0, _SIZE.width(), _SIZE.height()))
    svg.setResolution(plot.logicalDpiY())
    svg.setOutputDevice(buffer := QBuffer())
    with _on_its_own(plot) as view, QPainter(svg) as painter:
        painter.fillRect(svg.viewBox(), view.backgroundBrush())
        # In export mode pyqtgraph draws markers as shapes, not as cached pixels.
        items = [item for item in view.scene().items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True, "painter": painter})
        view.render(painter)
        for item in items:
            item.setExportMode(False)
    with atomic_write(path) as temporary:
        temporary.write_bytes(buffer.data().data())


@contextmanager
def _on_its_own(plot: Plot) -> Iterator[Any]:
    """Its pyqtgraph widget, titled, at the file's size. Qt lays out only what is shown, if unseen."""
    view, pages = plot.widget, plot.layout()
    assert isinstance(pages, QStackedLayout)
    view.resize(_SIZE)
    try:
        _draw(plot, on_paper=True)
        view.setParent(None)
        view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        view.getPlotItem().setTitle(escape(plot.title), color=plot.inspector.session.look.value.theme.text)
        view.resize(_SIZE)
        view.show()
        for _ in range(2):  # the axes learn their widths by being painted
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            QApplication.sendPostedEvents(view.scene(), QEvent.Type.MetaCall)
            view.grab()
        yield view
    finally:
        view.getPlotItem().setTitle(None)
        view.hide()
        view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen, False)
        pages.addWidget(view)
        pages.setCurrentWidget(view)
        _draw(plot, on_paper=False)


def _draw(plot: Plot, *, on_paper: bool) -> None:
    if isinstance(plot, Figure):
        plot.on_paper = on_paper
        plot.redraw()


def _check_drawn(plot: Plot) -> None:
    if why := plot.message.text():
        raise InputError(f"The plot {plot.title!r} has nothing to write yet. {why}")
