"""This process's side: starts the child, sends it ellipsoids, and notices when it dies."""

import pickle
import threading
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gsviewer.rendering.children import Child, RendererFailure
from gsviewer.rendering.cloud import Vector, View
from gsviewer.rendering.cpu.bins import Bins, written_records
from gsviewer.rendering.cpu.ellipsoid_projection import ellipsoids_of

_STEP = 256  # Open3D cannot resize, so its canvas has room to spare, and pictures are cut from its corner
_PATIENCE = 120  # seconds


class Open3D:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._canvas = (0, 0)
        self._failure = ""

    def paint(self, bins: Bins, view: View, background: Vector) -> NDArray[np.uint8]:
        intrinsics = [[view.fx, 0, view.cx], [0, view.fy, view.cy], [0, 0, 1]]
        ellipsoids = ellipsoids_of(written_records(bins), view)
        return self._ask((view.width, view.height), *ellipsoids, intrinsics, view.near, background)

    def problem(self) -> str:
        """Why it cannot draw, or "". Finds out by drawing."""
        try:
            self._ask((1, 1), [], [], [], None, 1.0, (0, 0, 0))
        except RendererFailure as failure:
            return str(failure)
        return ""

    def close(self) -> None:
        """Ends the child, even in the middle of a picture. The next picture starts another."""
        if child := self._child:
            child.kill()
        with self._lock:
            self._end_child()
            self._canvas, self._failure = (0, 0), ""

    def _ask(self, size: tuple[int, int], *request: Any) -> NDArray[np.uint8]:
        with self._lock:
            if self._failure:
                raise RendererFailure(self._failure)
            if find_spec("open3d") is None:
                raise RendererFailure("Open3D is not installed; pip install open3d.")
            messages: list[Any] = [(size, *request)]
            fresh = size[0] > self._canvas[0] or size[1] > self._canvas[1]
            if fresh or self._child is None:
                self._end_child()
                width, height = (
                    max(-(-side // _STEP) * _STEP, old) for side, old in zip(size, self._canvas, strict=True)
                )
                self._canvas = width, height
                messages.insert(0, self._canvas)
                self._child = Child("gsviewer.rendering.open3d.server")
            try:
                return _exchange(self._child, messages)
            except (OSError, EOFError, pickle.UnpicklingError):
                said = self._end_child()
                self._failure = (
                    f"Open3D could not start ({said}). It needs a Vulkan driver, such as mesa-vulkan-drivers."
                    if fresh
                    else f"Open3D stopped ({said})."
                )
                raise RendererFailure(self._failure) from None
            except BaseException:  # after Ctrl+C, the answer still to come would pass for the next picture
                self._end_child()
                raise

    def _end_child(self) -> str:
        child, self._child = self._child, None
        return child.end() if child else ""


def _exchange(child: Child, messages: list[Any]) -> Any:
    requests, answers = child.process.stdin, child.process.stdout
    assert requests and answers
    watchdog = threading.Timer(_PATIENCE, child.kill)
    watchdog.daemon = True
    watchdog.start()
    try:
        for message in messages:
            pickle.dump(message, requests, pickle.HIGHEST_PROTOCOL)
        requests.flush()
        return pickle.load(answers)
    finally:
        watchdog.cancel()
        watchdog.join()
