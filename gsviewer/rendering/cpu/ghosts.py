"""A translucent surface laid over a solid one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gsviewer.rendering.cpu.loops import claimed
from gsviewer.rendering.cpu.machine import kernel
from gsviewer.rendering.cpu.threads import on_every_core
from gsviewer.rendering.picture import Pixels


def lay_ghosts(pixels: Pixels, ghosts: Pixels, alphas: NDArray[np.float32]) -> None:
    """Blends `ghosts` into `pixels` where they are nearer, each by the alpha of its row."""
    on_every_core(_lay_ghosts, len(pixels.depth), pixels, ghosts, alphas)


@kernel
def _lay_ghosts(queue: Any, worker: int, pixels: Pixels, ghosts: Pixels, alphas: Any) -> None:
    for y in claimed(queue):
        for x in range(pixels.depth.shape[1]):
            if ghosts.depth[y, x] < pixels.depth[y, x]:
                alpha = alphas[ghosts.rows[y, x]]
                for channel in range(3):
                    behind = np.float32(pixels.rgb[y, x, channel])
                    pixels.rgb[y, x, channel] = behind + alpha * (ghosts.rgb[y, x, channel] - behind) + 0.5
                if alpha >= 0.5 or pixels.rows[y, x] < 0:
                    pixels.depth[y, x], pixels.rows[y, x] = ghosts.depth[y, x], ghosts.rows[y, x]
