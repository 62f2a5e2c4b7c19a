"""Keeps numba's cache honest. It watches only a kernel's own file, and misses a change in what it inlines."""

import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numba

njit: Any = numba.njit  # its stubs leave out most options


def cached_kernels(sources: Iterable[Path], **options: Any) -> Callable[..., Any]:
    """A decorator for kernels that release the GIL, and compile anew when any of `sources` has changed."""
    version = zlib.crc32(b"".join(path.read_bytes() for path in sorted(sources)))
    compile_kernel = njit(cache=True, nogil=True, **options)

    def kernel(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{version:x}"  # which names the cache's files
        return compile_kernel(function)

    return kernel
