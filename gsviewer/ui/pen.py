"""The `Pen` of `gsviewer.inspection.annotations`, over Qt."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPainterPath, QPen


class QtPen:
    def __init__(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        bold = QFont(painter.font())
        bold.setWeight(QFont.Weight.DemiBold)
        self._painter = painter
        self._fonts = (QFont(painter.font()), bold)
        self._metrics = [QFontMetricsF(font) for font in self._fonts]
        self.line_height = self._metrics[0].height()
        self._baseline = self._metrics[0].ascent() - self.line_height / 2

    def measure(self, text: str, bold: bool = False) -> float:
        return self._metrics[bold].horizontalAdvance(text)

    def text(self, x: float, y: float, text: str, colour: str, bold: bool = False) -> None:
        self._painter.setFont(self._fonts[bold])
        self._painter.setPen(QColor(colour))
        self._painter.drawText(QPointF(x, y + self._baseline), text)

    def box(self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(x if radius else round(x), y, width, height), radius, radius)
        self._painter.fillPath(outline, QColor(colour))

    def line(self, start: tuple[float, float], end: tuple[float, float], colour: str, width: float) -> None:
        self._painter.setPen(QPen(QColor(colour), width))
        self._painter.drawLine(QPointF(*start), QPointF(*end))

    def ramp(self, x: float, y: float, width: float, height: float, pixels: bytes) -> None:
        row = QImage(pixels, len(pixels) // 3, 1, len(pixels), QImage.Format.Format_RGB888)
        self._painter.drawImage(QRectF(x, y, width, height), row)
