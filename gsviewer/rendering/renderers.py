"""The renderers that hold something between pictures: which of them work, and ending them."""

import atexit

from gsviewer.rendering.cpu.threads import stop_threads
from gsviewer.rendering.gsplat.probe import Probe
from gsviewer.rendering.open3d.client import Open3D

OPEN3D = Open3D()
GSPLAT = Probe()


def renderer_problems() -> dict[str, str]:
    """For each renderer, why it cannot draw here, or "". Waits for each to start."""
    return {"cpu": "", "open3d": OPEN3D.problem(), "gsplat": GSPLAT.problem(wait=True)}


@atexit.register
def shutdown() -> None:
    """Ends every thread and child process. They start again when they are needed."""
    OPEN3D.close()
    GSPLAT.close()
    stop_threads()
