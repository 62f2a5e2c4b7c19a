"""4DGS-JEPA: open, track, match and forecast dynamic 3D Gaussian scenes."""

from typing import TYPE_CHECKING

from gsjepa.errors import InputError
from gsjepa.lazy import lazy_exports

if TYPE_CHECKING:
    from gsjepa.forecast import Comparison, Forecaster, Step, compare
    from gsjepa.io import open, save
    from gsjepa.matching import Match, match
    from gsjepa.model import load_model
    from gsjepa.scene import Gaussians, Trajectory
    from gsjepa.tracking import Tracker, track

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "Forecaster",
    "Gaussians",
    "InputError",
    "Match",
    "Step",
    "Tracker",
    "Trajectory",
    "compare",
    "load_model",
    "match",
    "open",
    "save",
    "track",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Comparison": "gsjepa.forecast",
        "Forecaster": "gsjepa.forecast",
        "Gaussians": "gsjepa.scene",
        "Match": "gsjepa.matching",
        "Step": "gsjepa.forecast",
        "Tracker": "gsjepa.tracking",
        "Trajectory": "gsjepa.scene",
        "compare": "gsjepa.forecast",
        "load_model": "gsjepa.model",
        "match": "gsjepa.matching",
        "open": "gsjepa.io",
        "save": "gsjepa.io",
        "track": "gsjepa.tracking",
    },
)


def __dir__() -> list[str]:
    return __all__
