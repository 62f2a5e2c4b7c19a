"""Run a compiled kernel that releases the GIL on as many threads as torch uses."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import torch


def in_parallel(kernel: Callable[..., None], count: int, *arguments: Any, grain: int = 1024) -> None:
    """Calls `kernel(start, stop, *arguments)` over `count` items. The result never depends on the threads."""
    threads = min(count // grain, torch.get_num_threads())
    if threads < 2:
        kernel(0, count, *arguments)
        return
    # The threads share one iterator, so each part is taken once.
    parts = iter(list(pairwise(count * part // (4 * threads) for part in range(4 * threads + 1))))

    def work() -> None:
        for start, stop in parts:
            kernel(start, stop, *arguments)

    with ThreadPoolExecutor(threads - 1) as pool:
        jobs = [pool.submit(work) for _ in range(threads - 1)]
        work()
        for job in jobs:
            job.result()
