"""From a path or an object to a scene that is ready to show. Runs in the background."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import gsjepa
import gsjepa.io
from gsjepa.errors import InputError
from gsjepa.forecast.routes import default_context, default_partition
from gsjepa.progress import Progress
from gsviewer.inspection.demo import Demo
from gsviewer.inspection.fitting import fitted
from gsviewer.inspection.following import Follower
from gsviewer.inspection.preferences import recall
from gsviewer.inspection.upright import guess_up
from gsviewer.rendering import UP_AXES, Orbit
from gsviewer.rendering.arrays import as_numpy

if TYPE_CHECKING:
    from gsjepa import Gaussians, Tracker, Trajectory
    from gsjepa.io import View as DatasetCamera

_SAMPLE = 20_000

TOYBOX = Demo(
    "toybox", "Toy box", "Five toys that fly, swim, tumble, spin and sway, forecast along two routes."
)


@dataclass(frozen=True, eq=False)
class Opened:
    scene: "Trajectory"
    source: Path | tuple[Path, ...] | Demo | None  # how to open it again; None for a scene from memory
    tracker: "Tracker"
    follower: Follower
    context: int  # a good frame to forecast from
    home: Orbit  # the first view
    notes: tuple[str, ...]  # what the user should know about how it was read
    cameras: tuple["DatasetCamera", ...] = ()  # those that it was trained on

    @property
    def path(self) -> Path | None:
        """None for a scene that came from no one file or folder."""
        return self.source if isinstance(self.source, Path) else None

    @property
    def on_disk(self) -> bool:
        return isinstance(self.source, Path | tuple)


def open_scene(source: Any, at: int | None, up: str | None, progress: Progress) -> Opened:
    """`source` is whatever `gsjepa.open` takes, a `Trajectory`, `Gaussians`, a `Demo` or None."""
    if isinstance(source, Opened):
        return source if at is None else replace(source, context=at)
    scene, source, usual = _read(TOYBOX if source is None else source)
    if not len(scene):
        raise InputError(f"{scene.name} has no frames; give it at least one.")
    if at is None:
        at = default_context(len(scene)) if usual is None else usual
    if not 0 <= at < len(scene):
        raise InputError(f"{scene.name} has no frame {at}; choose a frame from 0 to {len(scene) - 1}.")
    progress("Reading the scene", 0, 0)
    frame = _first_usable(scene, at)
    remembered = recall("up", str(source)) if isinstance(source, Path) else None
    up = up or (remembered if remembered in UP_AXES else None) or scene.up or guess_up(frame)
    tracker = gsjepa.Tracker(scene)
    home = fitted(Orbit(up=up), *_extent(scene, frame, at))
    cameras = tuple(gsjepa.io.dataset_views(source)) if isinstance(source, Path | tuple) else ()
    return Opened(scene, source, tracker, Follower(scene, tracker), at, home, frame.notes, cameras)


def _read(source: Any) -> tuple["Trajectory", Any, int | None]:
    """The scene, how to open it again, and its own context frame if it has one."""
    from gsjepa.io.listing import list_frames

    if isinstance(source, Demo):
        from gsjepa.worlds import DEMO_AT, demo

        return (source.scene(), source, source.at) if source.scene else (demo(), source, DEMO_AT)
    if isinstance(source, gsjepa.Trajectory):
        return source, None, None
    frames = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(frame, gsjepa.Gaussians) for frame in frames):
        return gsjepa.Trajectory(frames), None, None
    scene = gsjepa.open(source)
    if isinstance(source, str | os.PathLike):
        return scene, Path(os.path.realpath(os.path.expanduser(source))), None  # noqa: PTH111 - as in gsjepa.open
    return scene, tuple(path.absolute() for path in list_frames(source).frames), None


def _extent(scene: "Trajectory", frame: "Gaussians", at: int) -> tuple[Any, Any]:
    """A sample of the means and scales of `frame`, and of the frame where the usual route from `at` ends."""
    frames = [frame]
    with suppress(InputError):
        frames.append(scene[min(at + sum(default_partition(len(scene), at)), len(scene) - 1)])
    means, scales = [], []
    for each in frames:
        rows = each.active.nonzero()[:, 0]
        rows = rows[:: len(rows) // _SAMPLE + 1]
        means.append(as_numpy(each.means[rows]))
        scales.append(as_numpy(each.scales[rows]))
    return np.concatenate(means), np.concatenate(scales)


def _first_usable(scene: "Trajectory", at: int) -> "Gaussians":
    """A frame to aim the camera at. Broken or empty frames must not keep the others from playing."""
    empty = None
    for index in (at, *range(len(scene))):
        with suppress(InputError):
            if len(frame := scene[index]):
                return frame
            empty = frame
    return scene[0] if empty is None else empty
