"""A desktop inspector for dynamic 3D Gaussian scenes."""

from typing import TYPE_CHECKING

from gsjepa.lazy import lazy_exports

if TYPE_CHECKING:
    from gsviewer.rendering import Camera, Picture, render
    from gsviewer.ui.showing import show

__all__ = ["Camera", "Picture", "render", "show"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Camera": "gsviewer.rendering",
        "Picture": "gsviewer.rendering",
        "render": "gsviewer.rendering",
        "show": "gsviewer.ui.showing",
    },
)


def __dir__() -> list[str]:
    return __all__
