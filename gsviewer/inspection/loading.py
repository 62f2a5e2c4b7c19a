"""Imports the heavy libraries on a worker, without taking the GIL from the window for long."""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from gsviewer.inspection.lane import Cancelled

# All on one thread: two threads that import into each other's packages can deadlock.
_MODULES = ("gsjepa.io.opening", "gsjepa.forecast.rollout", "gsviewer.rendering.drawing")

loaded = threading.Event()


def load_libraries() -> None:
    link_torch()
    for name in _MODULES:
        import_module(name)
    loaded.set()


def link_torch() -> None:
    """`import torch` holds the GIL for the 0.3 s that its libraries take to link. A ctypes call does not."""
    if (
        sys.platform != "linux"
        or "torch" in sys.modules
        or not ((spec := find_spec("torch")) and spec.origin)
    ):
        return
    dlopen = ctypes.CDLL(None).dlopen
    dlopen.restype = ctypes.c_void_p
    folder = Path(spec.origin).with_name("lib")
    # In torch's own order and modes. What fails here is left for torch to load, or to explain.
    if dlopen(bytes(folder / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL):
        dlopen(bytes(folder / "libtorch.so"), os.RTLD_NOW)


@contextmanager
def compiling_cancelled() -> Iterator[None]:
    """On the viewer's own threads, numba stops before its next pass. Finished kernels stay in its cache."""
    from numba.core import event

    class Stop(event.Listener):
        def on_start(self, _: object) -> None:
            if threading.current_thread().name.startswith("gsviewer"):
                raise Cancelled

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:run_pass", Stop()):
        yield
