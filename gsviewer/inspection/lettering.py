"""Words as masks for a `Sheet`. Pillow takes one font at a time, so other scripts are set run by run."""

import subprocess
from contextlib import suppress
from functools import cache, lru_cache
from itertools import groupby

from PIL import Image, ImageDraw, ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

_REMEMBERED = 512  # each picture of a movie has much the same words
_NO_CHARACTER = "\uffff"


@lru_cache(_REMEMBERED)
def length(text: str, size: float, bold: bool) -> float:
    return sum(font.getlength(run) for font, run in _runs(text, size, bold))


@lru_cache(_REMEMBERED)
def lettering(text: str, size: float, bold: bool) -> tuple[Image.Image, int, int]:
    """Its mask, and that mask's corner from the middle of the text's left end."""
    margin, usual = round(size) + 1, _font("", size, bold)
    mask = Image.new("L", (round(length(text, size, bold)) + 2 * margin, 2 * margin))
    x, baseline = float(margin), margin + usual.getbbox("x", anchor="lm")[3]
    for font, run in _runs(text, size, bold):
        ImageDraw.Draw(mask).text((x, baseline), run, 255, font, "ls")
        x += font.getlength(run)
    return mask, -margin, -margin


def _runs(text: str, size: float, bold: bool) -> list[tuple[Font, str]]:
    return [(_font(file, size, bold), "".join(run)) for file, run in groupby(text, _other_font)]


@cache
def _other_font(character: str) -> str:
    """The file of a system font that has `character`, if the usual one lacks it and fontconfig is there."""
    usual = _font("", 16, False)
    if not character.isascii() and bytes(usual.getmask(character)) == bytes(usual.getmask(_NO_CHARACTER)):
        with suppress(OSError, subprocess.CalledProcessError):
            pattern = f"sans-serif:color=false:charset={ord(character):x}"
            return subprocess.check_output(["fc-match", "-f", "%{file}", pattern], text=True)
    return ""


@cache
def _font(file: str, size: float, bold: bool) -> Font:
    try:
        return ImageFont.truetype(file or f"DejaVuSans{'-Bold' * bold}.ttf", max(size, 2))
    except OSError:  # Pillow's own has no bold and few scripts, but is always there
        return ImageFont.load_default(max(size, 2))
