"""The frames read most recently, of all open scenes together, within one budget."""

import weakref
from collections.abc import Callable
from functools import partial
from threading import Condition

from cachetools import LRUCache, cached

from gsjepa.scene import Gaussians, LazyFrames

BUDGET_BYTES = 768 * 2**20
_OVERHEAD_BYTES = 4096  # of a frame's Python objects

_closed: set[object] = set()  # scenes that nobody holds any more


def _cost(frame: Gaussians) -> int:
    # However large frames are, the one on screen and the next one stay.
    return min(frame.nbytes + _OVERHEAD_BYTES, BUDGET_BYTES // 2)


_frames: LRUCache[tuple[object, int], Gaussians] = LRUCache(BUDGET_BYTES, _cost)
# A frame that the budget has pushed out, but that a caller still holds, costs nothing to give out again.
_held: weakref.WeakValueDictionary[tuple[object, int], Gaussians] = weakref.WeakValueDictionary()
_turn = Condition()


# The condition makes a thread wait for a frame that another is reading, rather than read it too.
@cached(_frames, key=lambda scene, load, index: (scene, index), condition=_turn)
def _frame(scene: object, load: Callable[[int], Gaussians], index: int) -> Gaussians:
    if (frame := _held.get((scene, index))) is None:
        frame = _held[scene, index] = load(index)
    return frame


def cached_frames(count: int, load: Callable[[int], Gaussians]) -> LazyFrames:
    """Also drops the frames of closed scenes, which a finalizer could not safely do in mid-lookup."""
    closed = _closed.copy()
    _closed.difference_update(closed)
    with _turn:
        for key in [key for key in _frames if key[0] in closed]:
            del _frames[key]
    frames = LazyFrames(count, partial(_frame, scene := object(), load))
    weakref.finalize(frames, _closed.add, scene)
    return frames
