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
    from gsviewer.inspection.memory import share_one_heap
    from gsviewer.ui.showing import show_options

    share_one_heap()
    show_options(options)
