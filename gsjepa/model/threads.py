"""Run a compiled kernel over rows, on as many threads as torch uses."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import torch

_ROWS_WORTH_A_THREAD = 4_000


def over_rows(kernel: Callable[..., None], rows: int, *arguments: object) -> None:
    """Call `kernel(start, stop, *arguments)`, which must release the GIL, on ranges that cover the rows."""
    threads = min(torch.get_num_threads(), rows // _ROWS_WORTH_A_THREAD)
    if threads < 2:
        return kernel(0, rows, *arguments)
    with ThreadPoolExecutor(threads) as pool:
        cuts = [rows * part // (4 * threads) for part in range(4 * threads + 1)]
        for job in [pool.submit(kernel, start, stop, *arguments) for start, stop in pairwise(cuts)]:
            job.result()
