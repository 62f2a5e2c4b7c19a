"""Whether gsplat can draw. It imports without CUDA, and its first picture compiles for minutes.

So a child process draws one Gaussian, which leaves the compiled kernels for this one and can be ended early.
"""

import os
import sys
import sysconfig
import threading
from importlib.util import find_spec

import torch

from gsviewer.rendering.children import Child

STARTING = "gsplat is still starting; the first time, it compiles for some minutes."

# gsplat's own ten compilers at once have frozen machines with 32 GB.
_MEMORY_A_JOB = 5 * 2**30


class Probe:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._problem: str | None = None

    def problem(self, *, wait: bool) -> str:
        """Why gsplat cannot draw, or "". The first call starts the probe."""
        with self._lock:
            if self._problem is None and self._child is None:
                self._problem = _missing()
                self._child = None if self._problem else _start()
            child = self._child
        if child and wait:
            child.process.wait()
        with self._lock:
            if self._child and (status := self._child.process.poll()) is not None:
                said, self._child = self._child.end(), None
                remedy = "It needs the CUDA toolkit that matches torch, with nvcc on the PATH."
                self._problem = f"gsplat could not draw ({said}). {remedy}" if status else ""
            return STARTING if self._problem is None else self._problem

    def close(self) -> None:
        with self._lock:
            child, self._child = self._child, None
            if child:
                child.end()


def _missing() -> str | None:
    if not torch.cuda.is_available():
        return "gsplat needs an NVIDIA GPU and a CUDA build of torch."
    return "gsplat is not installed; pip install gsplat." if find_spec("gsplat") is None else None


def _start() -> Child:
    # Every process that loads gsplat runs ninja, which is not on the PATH of an environment never activated.
    if (scripts := sysconfig.get_path("scripts")) not in os.get_exec_path():
        os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), scripts])
    return Child(__name__)


def _compilers() -> int:
    """As many as leave the user half of the cores, and fit in the memory that is free."""
    import psutil

    return max(min(psutil.virtual_memory().available // _MEMORY_A_JOB, (os.cpu_count() or 1) // 2), 1)


def _draw_one_gaussian() -> None:
    from gsplat import rasterization

    os.environ.setdefault("MAX_JOBS", str(_compilers()))
    os.dup2(2, 1)  # nobody reads standard output, and a full pipe would stop the compiler
    one, eye = torch.ones(1, 4, device="cuda"), torch.eye(4, device="cuda")[None]
    _, alphas, _ = rasterization(
        one[:, :3], one, one[:, :3], one[:, 0], one[:, :3], eye, eye[:, :3, :3], 2, 2
    )
    if not alphas.max() > 0.5:
        sys.exit("its picture was empty")


if __name__ == "__main__":
    _draw_one_gaussian()
