"""What is painted flat over the viewports: titles, messages and legends."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QLinearGradient, QPainter

from gsviewer.inspection.legends import GAP, RAMP, SWATCH, legend_pieces
from gsviewer.inspection.palette import Theme, ramp
from gsviewer.inspection.panes import Legend, Pane

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def paint_captions(painter: QPainter, box: QRectF, pane: Pane, theme: Theme) -> None:
    painter.save()
    if pane.title:
        plain, bold = painter.font(), QFont(painter.font())
        bold.setWeight(QFont.Weight.DemiBold)
        room = box.width() - 4 * GAP
        title = QFontMetricsF(bold).elidedText(pane.title, Qt.TextElideMode.ElideMiddle, room)
        indent = QFontMetricsF(bold).horizontalAdvance(title) + GAP * bool(pane.subtitle)
        subtitle = QFontMetricsF(plain).elidedText(pane.subtitle, Qt.TextElideMode.ElideRight, room - indent)
        width = indent + QFontMetricsF(plain).horizontalAdvance(subtitle) + 2 * GAP
        plate = QRectF(box.left() + GAP, box.top() + GAP, width, QFontMetricsF(bold).height() + GAP)
        _paint_plate(painter, plate, theme)
        painter.setPen(QColor(theme.faint))
        painter.drawText(plate.adjusted(GAP + indent, 0, GAP, 0), _LEFT, subtitle)
        painter.setPen(QColor(theme.text))
        painter.setFont(bold)
        painter.drawText(plate.adjusted(GAP, 0, 0, 0), _LEFT, title)
        painter.setFont(plain)
    if pane.message:
        painter.setPen(QColor(theme.faint))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(box.adjusted(28, 40, -28, -40), flags, pane.message)
    painter.restore()


def paint_legends(painter: QPainter, room: QRectF, legends: Sequence[Legend], theme: Theme) -> None:
    """Stacks them up from the bottom right of `room`."""
    painter.save()
    metrics = QFontMetricsF(painter.font())
    height = metrics.height() + GAP
    for level, legend in enumerate(legends, 1):
        pieces = legend_pieces(legend, room.width(), metrics.horizontalAdvance, theme)
        x = room.right() - sum(piece.advance for piece in pieces)
        plate = QRectF(x - GAP, room.bottom() - level * (height + 4) + 4, room.right() - x + GAP, height)
        _paint_plate(painter, plate, theme)
        top = plate.center().y() - SWATCH / 2
        for piece in pieces:
            if piece.kind == "text":
                painter.setPen(QColor(piece.colour))
                painter.drawText(QRectF(x, plate.top(), piece.advance, height), _LEFT, piece.text)
            elif piece.kind == "swatch":
                painter.fillRect(QRectF(x, top, SWATCH, SWATCH), QColor(piece.colour))
            else:
                gradient = QLinearGradient(x, 0, x + RAMP, 0)
                for stop in range(0, 256, 15):
                    gradient.setColorAt(stop / 255, QColor.fromRgbF(*ramp()[stop].tolist()))
                painter.fillRect(QRectF(x, top, RAMP, SWATCH), gradient)
            x += piece.advance
    painter.restore()


def _paint_plate(painter: QPainter, box: QRectF, theme: Theme) -> None:
    """A backing that keeps text legible over any picture."""
    colour = QColor(theme.window)
    colour.setAlphaF(0.88)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(box, 4, 4)
