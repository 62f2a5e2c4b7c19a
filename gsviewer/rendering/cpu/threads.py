"""Every core at work on one kernel."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np

CORES: int = vars(numba.config)["NUMBA_NUM_THREADS"]

_lock = threading.Lock()
_pool: ThreadPoolExecutor | None = None


def on_every_core(kernel: Callable[..., None], jobs: int, *arguments: Any) -> None:
    """Runs `kernel(queue, worker, *arguments)` until each of `jobs` has been claimed from the queue.

    The caller works too, and never waits for a thread that another caller keeps busy.
    """
    global _pool
    queue = np.array([0, jobs], np.int64)
    with _lock:
        pool = _pool = _pool or ThreadPoolExecutor(CORES, "gsviewer-cpu")
        others = [pool.submit(kernel, queue, worker, *arguments) for worker in range(1, min(CORES, jobs))]
    kernel(queue, 0, *arguments)
    for other in others:
        if not other.cancel():
            other.result()


def stop_threads() -> None:
    global _pool
    with _lock:
        pool, _pool = _pool, None
    if pool:
        pool.shutdown()


def _forget_threads() -> None:
    global _lock, _pool
    _lock, _pool = threading.Lock(), None


if hasattr(os, "register_at_fork"):  # a forked child, such as a data loader's, inherits no thread
    os.register_at_fork(after_in_child=_forget_threads)
