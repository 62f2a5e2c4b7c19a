"""From a path or an object to a scene that is ready to show. Runs in the background."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gsjepa
from gsjepa.errors import InputError
from gsjepa.forecast.routes import default_context
from gsjepa.progress import Progress
from gsviewer.inspection.fitting import fitted
from gsviewer.inspection.following import Follower
from gsviewer.inspection.preferences import recall
from gsviewer.inspection.upright import guess_up
from gsviewer.rendering import UP_AXES, Orbit

if TYPE_CHECKING:
    from gsjepa import Gaussians, Tracker, Trajectory


@dataclass(frozen=True, eq=False)
class Opened:
    scene: "Trajectory"
    path: Path | None  # None for a scene that came from no one file or folder
    tracker: "Tracker"
    follower: Follower
    context: int  # a good frame to forecast from
    home: Orbit  # the first view
    notes: tuple[str, ...]  # what the user should know about how it was read


def open_scene(source: Any, at: int | None, up: str | None, progress: Progress) -> Opened:
    """`source` is whatever `gsjepa.open` takes, a `Trajectory`, `Gaussians`, or None for the demo."""
    path = None
    if source is None:
        from gsjepa.worlds import DEMO_AT, demo

        scene, at = demo(), DEMO_AT if at is None else at
    elif isinstance(source, gsjepa.Trajectory):
        scene = source
    elif isinstance(source, gsjepa.Gaussians):
        scene = gsjepa.Trajectory([source])
    elif isinstance(source, list | tuple) and all(isinstance(frame, gsjepa.Gaussians) for frame in source):
        scene = gsjepa.Trajectory(source)
    else:
        scene = gsjepa.open(source)
        path = Path(source).expanduser().resolve() if isinstance(source, str | os.PathLike) else None
    if not len(scene):
        raise InputError(f"{scene.name} has no frames; give it at least one.")
    at = default_context(len(scene)) if at is None else at
    if not 0 <= at < len(scene):
        raise InputError(f"{scene.name} has no frame {at}; choose a frame from 0 to {len(scene) - 1}.")
    progress("Reading the scene", 0, 0)
    frame = _first_usable(scene, at)
    remembered = recall("up", str(path))
    up = up or (remembered if remembered in UP_AXES else None) or scene.up or guess_up(frame)
    shown = slice(None) if frame.active.all() else frame.active
    tracker = gsjepa.Tracker(scene)
    home = fitted(Orbit(up=up), frame.means[shown], frame.scales[shown])
    return Opened(scene, path, tracker, Follower(scene, tracker), at, home, frame.notes)


def _first_usable(scene: "Trajectory", at: int) -> "Gaussians":
    """A frame to aim the camera at. One broken or empty frame must not keep the others from playing."""
    try:
        if len(frame := scene[at]):
            return frame
    except InputError:
        pass
    return scene[0]
