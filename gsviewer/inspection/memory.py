"""Keeps the collector's pauses short, and gives freed memory back to the system."""

import ctypes
import gc
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_LONG = 0.012  # seconds of one collection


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


def release_free_memory() -> None:
    """glibc keeps what each thread has freed for that thread, so that every lane would hold its own peak."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
