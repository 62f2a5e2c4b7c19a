"""Scenes on disk: one module a format, behind `open` and `save`."""

from typing import TYPE_CHECKING

from gsjepa.io.formats import SUFFIXES
from gsjepa.lazy import lazy_exports

if TYPE_CHECKING:
    from gsjepa.io.opening import open
    from gsjepa.io.saving import save

__all__ = ["SUFFIXES", "open", "save"]

__getattr__ = lazy_exports(__name__, {"open": "gsjepa.io.opening", "save": "gsjepa.io.saving"})
