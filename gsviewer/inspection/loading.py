"""Imports the heavy libraries on a worker, without taking the GIL from the window for long."""

import ctypes
import gc
import os
import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

# All on one thread: two threads that import into each other's packages can deadlock.
_MODULES = ("gsjepa.io.opening", "gsjepa.forecast.rollout", "gsviewer.rendering.drawing")


@cache
def load_libraries() -> None:
    # A full collection holds the GIL for 50 to 100 ms once torch's objects exist, and they never die.
    collecting = gc.isenabled()
    gc.disable()
    try:
        _link_torch()
        for name in _MODULES:
            import_module(name)
        gc.freeze()
    finally:
        if collecting:
            gc.enable()


def _link_torch() -> None:
    """`import torch` holds the GIL for the 0.3 s that its libraries take to link. A ctypes call does not."""
    spec = find_spec("torch")
    if sys.platform != "linux" or "torch" in sys.modules or not (spec and spec.origin):
        return
    dlopen = ctypes.CDLL(None).dlopen
    dlopen.restype = ctypes.c_void_p
    folder = Path(spec.origin).with_name("lib")
    # In torch's own order and modes. What fails here is left for torch to load, or to explain.
    if dlopen(bytes(folder / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL):
        dlopen(bytes(folder / "libtorch.so"), os.RTLD_NOW)
