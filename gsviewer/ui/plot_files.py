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
from gsviewer.inspection.views.offers import Export, Writer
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
        Export.deferred(plot.title, suffix, partial(_ask_for_figures, plot), partial(capture, plot))
        for suffix, capture in ((".svg", _capture_svg), (".csv", _capture_numbers))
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


def _capture_numbers(plot: Plot) -> Writer:
    _check_drawn(plot)
    return partial(write_csv, plot.table())


def _capture_svg(plot: Plot) -> Writer:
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
    return partial(_write_bytes, bytes(buffer.data().data()))


def _write_bytes(contents: bytes, path: Path, progress: Progress) -> None:
    with atomic_write(path) as temporary:
        temporary.write_bytes(contents)


@contextmanager
def _on_its_own(plot: Plot) -> Iterator[Any]:
    """Its pyqtgraph widget, titled, at the file's size. Qt lays out only what is shown, if unseen."""
    view, pages = plot.widget, plot.layout()
    assert isinstance(pages, QStackedLayout)
    view.resize(_SIZE)
    try:
        if isinstance(plot, Figure):
            plot.on_paper = True
            plot.redraw()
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
        if isinstance(plot, Figure):
            plot.on_paper = False
            plot.refresh()


def _check_drawn(plot: Plot) -> None:
    if why := plot.message.text():
        raise InputError(f"The plot {plot.title!r} has nothing to write yet. {why}")
