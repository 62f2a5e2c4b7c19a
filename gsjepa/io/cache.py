"""The frames read most recently, of all open scenes together, within one budget."""

from collections.abc import Callable
from functools import partial
from threading import Condition

from cachetools import LRUCache, cached

from gsjepa.scene import Gaussians, LazyFrames

BUDGET_BYTES = 768 * 2**20
_OVERHEAD_BYTES = 4096  # of a frame's Python objects


def _cost(frame: Gaussians) -> int:
    # However large frames are, the one on screen and the next one stay.
    return min(frame.nbytes + _OVERHEAD_BYTES, BUDGET_BYTES // 2)


# The condition makes a thread wait for a frame that another is reading, rather than read it too.
@cached(LRUCache(BUDGET_BYTES, _cost), key=lambda scene, load, index: (scene, index), condition=Condition())
def _frame(scene: object, load: Callable[[int], Gaussians], index: int) -> Gaussians:
    return load(index)


def cached_frames(count: int, load: Callable[[int], Gaussians]) -> LazyFrames:
    return LazyFrames(count, partial(_frame, object(), load))
