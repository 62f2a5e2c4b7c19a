"""Keeps the collector's pauses short, and gives freed memory back to the system."""

import ctypes
import gc
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_LONG = 0.012  # seconds of one collection
_M_ARENA_MAX = -8  # of malloc.h


@contextmanager
def short_collections() -> Iterator[None]:
    """A collection stops every thread, for 100 ms once torch and numba have made their lasting objects.

    So whatever outlives a long one is left out of the later ones, until the block ends.
    """
    began = 0.0

    def set_survivors_aside(phase: str, _: Mapping[str, int]) -> None:
        nonlocal began
        if phase == "start":
            began = time.thread_time()
        elif time.thread_time() - began > _LONG:
            gc.freeze()

    gc.collect()
    gc.freeze()
    gc.callbacks.append(set_survivors_aside)
    try:
        yield
    finally:
        gc.callbacks.remove(set_survivors_aside)
        gc.unfreeze()


def share_one_heap() -> None:
    """glibc gives each thread a heap, and never returns the top 64 MiB of each. It cannot be undone."""
    _ask_glibc("mallopt", _M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """glibc returns nothing that lies below a block in use, unless it is asked to."""
    _ask_glibc("malloc_trim", 0)


def _ask_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (call := getattr(ctypes.CDLL(None), name, None)):
        call(*arguments)
