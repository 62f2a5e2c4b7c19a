"""`gsjepa.open`."""

from collections.abc import Sequence
from pathlib import Path

from gsjepa.errors import InputError
from gsjepa.io.cache import cached_frames
from gsjepa.io.formats import read_file
from gsjepa.io.listing import Listing, Source, frame_file, list_frames
from gsjepa.scene import Gaussians, Trajectory


def open(path: Source) -> Trajectory:
    """The scene in a file, a folder, a glob or a list of frames. Frames are read when they are asked for.

    A frame that cannot be read raises `InputError` when it is asked for, and the others still open.
    """
    listing = list_frames(path)
    scene = _open_file(listing) if len(listing.frames) == 1 else _open_frames(listing)
    scene.name = listing.name
    return scene


def _open_file(listing: Listing) -> Trajectory:
    content = read_file(frame_file(listing.frames[0]))
    if isinstance(content, Gaussians):
        return Trajectory([_with_notes(content, listing.notes)])
    return content.with_frames(
        cached_frames(len(content), lambda index: _with_notes(content[index], listing.notes))
    )


def _open_frames(listing: Listing) -> Trajectory:
    paths = [path.absolute() for path in listing.frames]  # the working folder may change
    scene = Trajectory(cached_frames(len(paths), lambda i: _with_notes(_read_frame(paths[i]), listing.notes)))
    _require_a_frame(scene)
    return scene


def _read_frame(path: Path) -> Gaussians:
    content = read_file(frame_file(path))
    if isinstance(content, Gaussians):
        return content
    if len(content) != 1:
        raise InputError(f"{path} is a sequence of {len(content)} frames, not one frame. Open it by itself.")
    return content[0]


def _require_a_frame(scene: Trajectory) -> None:
    """Reads the first frame that can be read, and raises the first frame's fault if there is none."""
    faults = []
    for index in range(len(scene)):
        try:
            scene[index]
        except InputError as fault:
            faults.append(str(fault))
        else:
            return
    raise InputError(f"{faults[0]} None of the {len(scene):,} frames can be read.")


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
