"""Generated scenes whose answers are known, and the demo."""

from typing import TYPE_CHECKING

from gsjepa.lazy import lazy_exports

if TYPE_CHECKING:
    from gsjepa.worlds.toybox.scene import demo

DEMO_AT = 20
"""A frame of the demo from which a forecast is worth looking at."""

__all__ = ["DEMO_AT", "demo"]

__getattr__ = lazy_exports(__name__, {"demo": "gsjepa.worlds.toybox.scene"})
