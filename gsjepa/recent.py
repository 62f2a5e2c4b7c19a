"""A small cache that threads may share."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")


class Recent:
    """The results used last. Work runs outside the lock, so two threads may both do it, with one answer."""

    def __init__(self, size: int, weigh: Callable[[Any], int] = lambda result: 1) -> None:
        """The newest result stays, and as many others as weigh no more than `size` with it."""
        self._size, self._weigh = size, weigh
        self._results: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if key in self._results:
                self._results.move_to_end(key)
                return self._results[key]
        result = compute()
        with self._lock:
            self._results[key] = result
            while len(self._results) > 1 and sum(map(self._weigh, self._results.values())) > self._size:
                self._results.popitem(last=False)
        return result
