"""How the matcher's loops are compiled."""

from typing import Any

import numba

njit: Any = numba.njit  # its stubs leave out most options
_SHARED = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}

kernel = njit(cache=True, nogil=True, **_SHARED)
"""For a function that Python calls."""

scratch = njit(no_cpython_wrapper=True, **_SHARED)
"""For one that only kernels call, and that makes arrays."""

inner = njit(no_cpython_wrapper=True, _nrt=False, **_SHARED)
"""For one that makes none. It counts no references, which would cost more than its work."""
