"""What the mouse and the keys do to the camera."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from gsjepa.errors import InputError
from gsviewer.inspection.fitting import fitted
from gsviewer.inspection.preferences import remember
from gsviewer.inspection.session import Session
from gsviewer.inspection.stage import Stage
from gsviewer.inspection.viewpoint import orbit_like
from gsviewer.rendering import VIEWS

_UPS = ("+y", "-y", "+z", "-z", "+x", "-x")
_NUDGE = 0.06  # of the picture, for one press of a key


class Navigation:
    def __init__(self, session: Session, stage: Stage) -> None:
        self._session = session
        self._stage = stage
        self._orbit = session.orbit
        self._last_camera: Any = None
        self._remembering = session.jobs.lane("up")

    def grab(self, point: Any) -> None:
        """Starts a drag: it turns about `point`, or about the middle of the picture if that is None."""
        orbit = self._orbit.value
        # The picture stays as it is, so nothing need be redrawn.
        self._orbit.value = replace(orbit, pivot=None) if point is None else orbit.about(point)

    def turn(self, right: float, down: float) -> None:
        """By degrees."""
        self._orbit.set(self._orbit.value.orbited(math.radians(right), math.radians(down)))

    def pan(self, right: float, down: float) -> None:
        """By device pixels."""
        self._orbit.set(self._orbit.value.panned(right, down, *self._stage.pane_size))

    def nudge(self, right: int, down: int) -> None:
        step = _NUDGE * min(self._stage.pane_size)
        self.pan(right * step, down * step)

    def zoom(self, factor: float, place: tuple[int, float, float] | None = None) -> None:
        """Towards what lies at `place` (pane, and x and y from 0 to 1), or else the middle."""
        orbit, toward = self._orbit.value, None
        if place:
            width, height = self._stage.pane_size
            camera = orbit.camera(width, height)
            # The picture may lag behind the camera, so it gives only the depth.
            point = self._stage.point_at(*place)
            depth = orbit.distance if point is None else float(camera.project(point)[1])
            toward = camera.unproject(
                place[1] * width, place[2] * height, depth if depth > 0 else orbit.distance
            )
        self._orbit.set(orbit.zoomed(factor, toward))

    def centre_on(self, point: Any) -> None:
        self._orbit.set(replace(self._orbit.value.about(point), target=tuple(point.tolist()), pivot=None))

    def frame(self, means: Any, scales: Any, *, bulk: bool = False) -> None:
        """Brings every one of these Gaussians into the picture, or fills it with their bulk."""
        if len(means):
            orbit = self._orbit.value
            self._orbit.set(fitted(orbit, means, scales) if bulk else orbit.framed(means, scales, bulk=False))

    def frame_all(self) -> None:
        if scenery := self._stage.scenery:
            self.frame(*scenery.extent(), bulk=True)

    def frame_selection(self) -> None:
        selection = self._session.selection.value
        if not (scenery := self._stage.scenery):
            return
        means, scales = scenery.selected_extent()
        if selection.row is not None or len(means):
            self.frame(means, 4 * scales)  # with some of its neighbours
        else:
            self.frame(*scenery.extent(selection.group), bulk=True)

    def look_from(self, side: str) -> None:
        self._orbit.set(replace(self._orbit.value, pivot=None).viewed_from(side))

    def look_from_axis(self, axis: str) -> None:
        """Such as "+x"."""
        sign, index = int(f"{axis[0]}1"), "xyz".index(axis[1])
        forward = {side: self._orbit.value.viewed_from(side).camera(1, 1).viewmat[2, index] for side in VIEWS}
        self.look_from(min(VIEWS, key=lambda side: sign * forward[side]))

    def look_through(self, index: int) -> None:
        """One of the dataset's cameras."""
        if (opened := self._session.opened.value) and opened.cameras:
            camera = opened.cameras[index % len(opened.cameras)]
            self._orbit.set(orbit_like(camera, opened.home.with_up(self._orbit.value.up)))
            self._session.dataset_camera.set(camera)
            self._last_camera = camera

    def look_through_named(self, name: str) -> None:
        """By a dataset camera's name, or else its number."""
        names = [camera.name for camera in opened.cameras] if (opened := self._session.opened.value) else []
        if not names:
            raise InputError(
                "This scene has no dataset cameras; put its cameras.json or transforms.json beside it."
            )
        if name not in names and not (name.isdecimal() and int(name) < len(names)):
            raise InputError(
                f"There is no camera {name!r}; give a name such as {names[0]!r}, or 0 to {len(names) - 1}."
            )
        self.look_through(names.index(name) if name in names else int(name))

    def step_camera(self, step: int) -> None:
        cameras = opened.cameras if (opened := self._session.opened.value) else ()
        known = self._last_camera in cameras
        self.look_through(cameras.index(self._last_camera) + step if known else min(step, 0))

    def reset(self) -> None:
        if opened := self._session.opened.value:
            self._orbit.set(opened.home.with_up(self._orbit.value.up))

    def choose_up(self, up: str) -> None:
        self._orbit.set(replace(self._orbit.value, pivot=None).with_up(up))
        if (opened := self._session.opened.value) and opened.path:
            self._remembering.send(partial(remember, "up", str(opened.path), up))

    def next_up(self) -> None:
        """From the axis that the scene opened with, its opposite comes first: that is the usual mistake."""
        first = opened.home.up if (opened := self._session.opened.value) else _UPS[0]
        ups = list(dict.fromkeys([first, *sorted(_UPS, key=lambda up: up[1] != first[1])]))
        self.choose_up(ups[(ups.index(self._orbit.value.up) + 1) % len(ups)])
