import gc
import platform
import weakref
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from gsviewer.inspection.memory import release_free_memory, short_collections


class Knot:
    def __init__(self):
        self.itself = self


def test_lasting_objects_are_left_out_of_collections_only_while_the_block_runs():
    with short_collections():
        knots = [Knot() for _ in range(1_000_000)]
        gc.collect()
        assert len(gc.get_objects()) < len(knots) / 2
        kept = weakref.ref(knots[0])
        del knots
    gc.collect()
    assert kept() is None


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators do it themselves")
def test_memory_that_a_worker_freed_goes_back_to_the_system():
    with ThreadPoolExecutor(1) as worker:
        pins = worker.submit(lambda: [b"x" * (2**16 + size) for size in range(2000)][::50]).result()
    before = psutil.Process().memory_info().rss
    release_free_memory()
    assert pins and before - psutil.Process().memory_info().rss > 80 * 2**20
