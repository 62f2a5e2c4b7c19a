"""Scenes on disk: one module a format, behind `open` and `save`."""

from typing import TYPE_CHECKING

from gsjepa.io.formats import SUFFIXES
from gsjepa.lazy import lazy_exports

if TYPE_CHECKING:
    from gsjepa.io.cameras import DatasetViews, View, dataset_views
    from gsjepa.io.listing import refuse_overwriting
    from gsjepa.io.opening import open
    from gsjepa.io.saving import save

__all__ = ["SUFFIXES", "DatasetViews", "View", "dataset_views", "open", "refuse_overwriting", "save"]

__getattr__ = lazy_exports(
    __name__,
    {
        "DatasetViews": "gsjepa.io.cameras",
        "View": "gsjepa.io.cameras",
        "dataset_views": "gsjepa.io.cameras",
        "open": "gsjepa.io.opening",
        "refuse_overwriting": "gsjepa.io.listing",
        "save": "gsjepa.io.saving",
    },
)
