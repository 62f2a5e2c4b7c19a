"""How the matcher's loops are compiled."""

from pathlib import Path
from typing import Any

import numpy as np

from gsjepa.compiled import cached_kernels, njit

_SHARED = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = [path for path in Path(__file__).parent.glob("*.py") if b"compiled import" in path.read_bytes()]

unsigned: Any = np.uint64
"""An index of this type is not tested for counting from the end, which slows a tight loop."""

kernel = cached_kernels(_SOURCES, **_SHARED)
"""For a function that Python calls."""

scratch = njit(no_cpython_wrapper=True, **_SHARED)
"""For one that only kernels call, and that makes arrays."""

inner = njit(no_cpython_wrapper=True, _nrt=False, **_SHARED)
"""For one that makes none. It counts no references, which would cost more than its work."""
