"""The `Pen` of `gsviewer.inspection.annotations`, over a Pillow image."""

from PIL import Image, ImageDraw

from gsviewer.inspection.lettering import length, lettering

_TEXT = 13


class Sheet:
    """An image with `scale` pixels to a logical one."""

    line_height = 16.0

    def __init__(self, size: tuple[int, int], scale: float, background: str) -> None:
        self.image = Image.new("RGB", size, background)
        self.size = (size[0] / scale, size[1] / scale)
        self._scale = scale
        self._draw = ImageDraw.Draw(self.image)

    def measure(self, text: str, bold: bool = False) -> float:
        return length(text, _TEXT * self._scale, bold) / self._scale

    def text(self, x: float, y: float, text: str, colour: str, bold: bool = False) -> None:
        mask, left, top = lettering(" ".join(text.split()), _TEXT * self._scale, bold)
        self.image.paste(colour, (round(x * self._scale) + left, round(y * self._scale) + top), mask)

    def box(self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0) -> None:
        # Pillow draws no smooth edges, so the shape is drawn larger and shrunk.
        size = self._pixels(width, height)
        mask = Image.new("L", (4 * size[0], 4 * size[1]))
        ImageDraw.Draw(mask).rounded_rectangle((0, 0, *mask.size), 4 * radius * self._scale, 255)
        self.image.paste(colour, self._pixels(x, y, least=0), mask.reduce(4))

    def line(self, start: tuple[float, float], end: tuple[float, float], colour: str, width: float) -> None:
        self._draw.line([self._pixels(*start), self._pixels(*end)], colour, round(width * self._scale))

    def ramp(self, x: float, y: float, width: float, height: float, pixels: bytes) -> None:
        row = Image.frombytes("RGB", (len(pixels) // 3, 1), pixels)
        self.image.paste(row.resize(self._pixels(width, height)), self._pixels(x, y))

    def _pixels(self, x: float, y: float, least: int = 1) -> tuple[int, int]:
        return max(round(x * self._scale), least), max(round(y * self._scale), least)
