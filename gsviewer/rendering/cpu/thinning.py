"""Drawing fewer Gaussians while keeping the picture.

Each is kept with a probability that grows with what it covers on the screen, and then stands for the inverse
of that probability. So large ones all stay, and a close view of a large scene loses nothing.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gsviewer.rendering.cloud import Cloud, View
from gsviewer.rendering.cpu.lanes import WIDTH, absolute, as_bits, load, maximum, minimum, store, where
from gsviewer.rendering.cpu.loops import claimed, set_bits
from gsviewer.rendering.cpu.machine import Pointer, ahead, inlined, kernel, pointer, scratch
from gsviewer.rendering.cpu.projection import BATCH, dot, read_rows, seen_from
from gsviewer.rendering.cpu.splat_projection import BLUR
from gsviewer.rendering.cpu.threads import on_every_core

_SAMPLE = 8192
_CHUNK = 2**14
_DICE = np.random.default_rng(0).random(2**16 + 1, np.float32)


def thinned(cloud: Cloud, view: View, budget: int | None) -> tuple[Cloud, bool]:
    """About `budget` of the cloud's rows, and whether those are all that can be seen."""
    if budget is None or cloud.drawn <= budget:
        return cloud, True
    sample = _sample(cloud.drawn)
    # Against a bar that nothing reaches and dice that always win, the gains give each row's cover.
    probe = cloud._replace(drawn=len(sample), rows=sample, gains=np.ones(len(sample), np.float32))
    covers = np.sort(1e20 / _choose(probe, view, 1e20, np.zeros_like(_DICE))[1].astype(np.float64))
    wanted = budget * len(sample) / cloud.drawn
    if len(covers) <= wanted:
        return cloud, True
    # With a bar at covers[i], those below are kept in proportion and the others surely.
    below = covers.cumsum()
    surely = np.count_nonzero(below / covers + np.arange(len(covers))[::-1] < wanted)
    rows, gains = _choose(cloud, view, float(below[-1 - surely] / (wanted - surely)), _DICE)
    return cloud._replace(drawn=len(rows), rows=rows, gains=gains), False


@lru_cache(8)
def _sample(count: int) -> NDArray[np.int64]:
    return np.sort(np.random.default_rng(0).choice(count, min(count, _SAMPLE), replace=False))


def _choose(cloud: Cloud, view: View, bar: float, dice: Any) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    rows, gains = np.empty(cloud.drawn, np.int64), np.empty(cloud.drawn, np.float32)
    ends = np.empty(-(-cloud.drawn // _CHUNK), np.int64)
    on_every_core(_choose_rows, len(ends), cloud, view, bar, dice, rows, gains, ends)
    kept = [slice(chunk * _CHUNK, end) for chunk, end in enumerate(ends)]
    return np.concatenate([rows[part] for part in kept]), np.concatenate([gains[part] for part in kept])


@kernel
def _choose_rows(
    queue: Any, worker: int, cloud: Cloud, view: View, bar: float, dice: Any, rows: Any, gains: Any, ends: Any
) -> None:
    batch = scratch(BATCH, np.float32)
    for chunk in claimed(queue):
        kept, end = chunk * _CHUNK, min((chunk + 1) * _CHUNK, cloud.drawn)
        for first in range(chunk * _CHUNK, end, WIDTH):
            read_rows(cloud, first, batch)
            cover = _cover(view, cloud, batch)
            store(batch, 0, maximum(bar / cover, 1))
            # A row always gets the same throw, so the choice does not flicker.
            throws = load(ahead(pointer(dice), first % (len(dice) - WIDTH)), 0)
            for lane in set_bits(as_bits(cover > throws * bar) & ((1 << min(end - first, WIDTH)) - 1)):
                rows[kept], gains[kept] = first + lane, batch[lane]
                kept += 1
        ends[chunk] = kept


@inlined
def _cover(view: View, cloud: Cloud, batch: Pointer) -> Any:
    """About the pixels that each row covers times its opacity, and 0 out of view."""
    mean, _, (a, b, c), opacity, _ = seen_from(view, cloud, batch)
    pixels = view.fx / mean[2]
    reach = 4 * pixels * maximum(maximum(a, b), c) + 2
    x = absolute(mean[0] * pixels + (view.cx - view.width / 2)) - reach
    y = absolute(mean[1] * pixels * (view.fy / view.fx) + (view.cy - view.height / 2)) - reach
    area = dot((a, b, c), (b, c, a)) * pixels * pixels * 0.5 + BLUR
    seen = (x < view.width / 2) & (y < view.height / 2) & (opacity >= 1 / 255)
    return where(seen, minimum(area, 1e6) * opacity, 0)
