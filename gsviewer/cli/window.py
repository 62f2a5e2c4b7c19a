"""`gsviewer [SCENE]`."""

from typing import TYPE_CHECKING

from gsjepa.cli.options import Version
from gsviewer.cli.flags import with_options

if TYPE_CHECKING:
    from gsviewer.inspection.choices import Options


@with_options
def window(options: "Options", version: Version = False) -> None:
    """Play a dynamic Gaussian scene, and compare its direct and composed forecasts with the truth.

    With no display, write the same as a PNG in the current folder, and print the numbers.
    """
    from gsviewer.ui.showing import show_options

    show_options(options)
