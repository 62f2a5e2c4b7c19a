"""What a scene holds and what was noticed in it, as plain data."""

import math
from collections import defaultdict
from typing import Any

from gsjepa.errors import InputError
from gsjepa.progress import Progress, silent
from gsjepa.scene import Gaussians, Trajectory


def describe(scene: Trajectory, every_frame: bool = True, progress: Progress = silent) -> dict[str, Any]:
    """Columns and sizes are those of the first frame that holds Gaussians."""
    counts, broken, noted = [], [], defaultdict(list)
    sample = None
    for index in range(len(scene)):
        progress("Reading", index, len(scene))
        try:
            frame = scene[index]
        except InputError as fault:
            broken.append({"frame": index, "message": str(fault)})
            continue
        counts.append(len(frame))
        for note in frame.notes:
            noted[note].append(index)
        sample = sample or frame
        if not every_frame:
            break
    if sample is None:
        raise InputError(broken[0]["message"])
    return {
        "name": scene.name,
        "frames": len(scene),
        "frames_read": len(counts),
        "gaussians": {"first": counts[0], "fewest": min(counts), "most": max(counts)},
        "times": [float(scene.times[0]), float(scene.times[-1])],
        "actions": None if scene.actions is None else list(scene.actions.shape),
        "up": scene.up,
        **_describe_frame(sample),
        "notes": [{"frames": frames, "message": note} for note, frames in noted.items()],
        "broken": broken,
    }


def _describe_frame(frame: Gaussians) -> dict[str, Any]:
    valid = frame.valid
    means, filled = frame.means[valid], bool(valid.any())
    return {
        "sh_degree": 0 if frame.sh is None else math.isqrt(frame.sh.shape[1]),
        "ids": frame.ids is not None,
        "groups": None if frame.groups is None else len(frame.groups[valid].unique()),
        "features": None if frame.features is None else frame.features.shape[1],
        "existence": frame.existence is not None,
        "extras": list(frame.extras),
        "bounds": [means.amin(0).tolist(), means.amax(0).tolist()] if filled else None,
        "median_scale": float(frame.scales[valid].median()) if filled else None,
        "median_opacity": float(frame.opacities[valid].median()) if filled else None,
    }
