"""`gsjepa.open`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gsjepa.errors import InputError
from gsjepa.io.cache import cached_frames
from gsjepa.io.cameras import views_beside
from gsjepa.io.folders import Listing
from gsjepa.io.formats import read_file
from gsjepa.io.listing import Source, frame_file, list_frames
from gsjepa.io.runs import deformation_notes
from gsjepa.io.timeline import with_timeline
from gsjepa.scene import Gaussians, Trajectory

_AXES = ("+x", "-x", "+y", "-y", "+z", "-z")


def open(path: Source) -> Trajectory:
    """The scene in a file, a folder, a glob or a list of frames. Frames are read when they are asked for.

    A frame that cannot be read raises `InputError` when it is asked for, and the others still open.
    """
    listing = list_frames(path)
    first = listing.frames[0]
    views = views_beside(first)
    listing = replace(listing, notes=listing.notes + deformation_notes(first) + views.notes)
    scene = _open_file(listing) if len(listing.frames) == 1 else _open_frames(listing)
    scene.name, scene.up = listing.name, scene.up if scene.up in _AXES else views.up
    return scene


def _open_file(listing: Listing) -> Trajectory:
    content = read_file(path := frame_file(listing.frames[0]))
    if isinstance(content, Gaussians):
        return with_timeline([_with_notes(content, listing.notes)], [path])
    if path.suffix.lower() == ".ply" and len(content) == 1:  # a frame that knows its up axis
        scene = with_timeline([_with_notes(content[0], listing.notes)], [path])
        scene.up = content.up
        return scene
    frames = cached_frames(len(content), lambda index: _with_notes(content[index], listing.notes))
    return _readable(content.with_frames(frames))


def _open_frames(listing: Listing) -> Trajectory:
    paths = listing.frames
    base = Path() if all(map(Path.is_absolute, paths)) else Path.cwd()  # which may change
    frames = cached_frames(
        len(paths), lambda index: _with_notes(_read_frame(base / paths[index]), listing.notes)
    )
    return _readable(with_timeline(frames, paths))


def _read_frame(path: Path) -> Gaussians:
    content = read_file(frame_file(path))
    if isinstance(content, Gaussians):
        return content
    if len(content) != 1:
        raise InputError(f"{path} is a sequence of {len(content)} frames, not one frame. Open it by itself.")
    # An .npz numbers its own rows, which says nothing of the rows of the next file.
    return content[0].replace(ids=None) if path.suffix.lower() == ".npz" else content[0]


def _readable(scene: Trajectory) -> Trajectory:
    """Reads the first frame that can be read, and raises the first frame's fault if there is none."""
    faults = []
    for index in range(len(scene)):
        try:
            scene[index]
        except InputError as fault:
            faults.append(str(fault))
        else:
            return scene
    raise InputError(
        faults[0] + (f" None of the {len(scene):,} frames can be read." if len(scene) > 1 else "")
    )


def _with_notes(frame: Gaussians, notes: Sequence[str]) -> Gaussians:
    valid = frame.valid
    notes = [*notes, *frame.notes]
    if not len(frame):
        notes.append("This frame is empty: it holds no Gaussians.")
    elif broken := len(frame) - int(valid.count_nonzero()):
        notes.append(
            f"{broken:,} of {len(frame):,} Gaussians hold NaN or infinity, and are not drawn or used."
        )
    if tuple(notes) == frame.notes:
        return frame
    noted = frame.replace(notes=notes)
    vars(noted)["valid"] = valid  # it costs a pass over the whole frame
    return noted
