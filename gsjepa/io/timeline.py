"""`timeline.json`: the times, actions and up axis of a folder of PLY frames, which a PLY has no place for."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch

from gsjepa.io import limits
from gsjepa.io.faults import reading, too_new
from gsjepa.scene import Gaussians, LazyFrames, Trajectory

NAME = "timeline.json"
VERSION = 1
_FORMAT = "gsjepa timeline"


def write(scene: Trajectory, paths: Sequence[Path]) -> None:
    """Beside the frames at `paths`, unless there is nothing to say."""
    if scene.up is None and scene.actions is None and scene.times.tolist() == list(range(len(scene))):
        return
    content = {
        "format": _FORMAT,
        "version": VERSION,
        "times": dict(zip((path.name for path in paths), scene.times.tolist(), strict=True)),
        "up": scene.up,
    }
    if scene.actions is not None:
        content["actions"] = scene.actions.tolist()
        content["actions_dtype"] = str(scene.actions.dtype).removeprefix("torch.")
    paths[0].with_name(NAME).write_text(json.dumps(content))


def with_timeline(frames: LazyFrames | list[Gaussians], paths: Sequence[Path]) -> Trajectory:
    """The frames at `paths`, with as much of the timeline beside them as applies to them."""
    path = paths[0].with_name(NAME)
    with reading(path):
        if not path.is_file() or path.stat().st_size > limits.JSON_HEADER.most:
            return Trajectory(frames)
        if _FORMAT.encode() not in (text := path.read_bytes()):  # another program's
            return Trajectory(frames)
        content = json.loads(text)
        if content["version"] > VERSION:
            raise too_new(_FORMAT, content["version"], VERSION)
        names, known = [frame.name for frame in paths], content["times"]
        times = [known[name] for name in names if name in known]
        if not times:
            return Trajectory(frames)
        applies = len(times) == len(names) and times == sorted(set(times))
        actions = None
        if "actions" in content and names == list(known):
            actions = torch.tensor(content["actions"], dtype=getattr(torch, content["actions_dtype"]))
        return Trajectory(frames, times if applies else None, actions, up=content["up"])
