"""The user's own scenes, split for training and validation."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from gsjepa import io
from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsjepa.scene import Trajectory
from gsjepa.training.cutting import cut_into_episodes
from gsjepa.training.episode_store import EpisodeStore
from gsjepa.training.episodes import Scenes
from gsjepa.training.settings import Settings

# Tracks and context frames stored for all of the scenes together, which bounds memory at about 2 GB.
_TRACK_BUDGET = 600_000
_CONTEXT_BUDGET = 12_000


def open_scenes(paths: Iterable[str | os.PathLike[str]]) -> list[Trajectory]:
    """A scene a path, except that a folder of .gstraj files is many, and files of one frame each are one."""
    files = [
        each
        for path in paths
        for each in sorted(Path(path).expanduser().glob("[!.]*.gstraj")) or [Path(path).expanduser()]
    ]
    # A scene that is named twice could validate on itself.
    unique = list({os.path.realpath(path): path for path in files}.values())
    scenes = [io.open(path) for path in unique[:2]]
    if len(scenes) > 1 and all(len(scene) == 1 for scene in scenes):
        return [io.open(unique)]
    return scenes + [io.open(path) for path in unique[2:]]


def scene_episodes(
    scenes: Sequence[Trajectory], settings: Settings, progress: Progress, store: EpisodeStore | None = None
) -> tuple[Scenes, Scenes]:
    """For training and for validation, which takes whole scenes, or the end of the only one."""
    data, random = settings.data, np.random.default_rng(settings.seed)
    history, future = (settings.model.context, max(map(sum, data.routes))) if data.full_windows else (2, 1)
    least = history + future * (1 if len(scenes) > 1 else 2)
    for scene in scenes:
        if len(scene) < least:
            raise InputError(
                f"{scene.name} has {len(scene)} frame{'s' * (len(scene) != 1)}, and training needs {least}; "
                f"give a longer sequence{', or turn off data.full_windows' * data.full_windows}."
            )
    # Each part is a scene, its first context frame, and whether it is held out.
    if len(scenes) > 1:
        count = np.clip(round(data.held_out * len(scenes)), 1, len(scenes) - 1)
        parts = [
            (scene, 1, out)
            for scene, out in zip(scenes, random.permutation(len(scenes)) < count, strict=True)
        ]
    else:
        (scene,) = scenes
        cut = max(len(scene) - max(round(data.held_out * len(scene)), future), history + future)
        parts = [(scene[:cut], 1, False), (scene, cut - 1, True)]

    most = max(_CONTEXT_BUDGET // len(scenes), 1)
    kept = max(_TRACK_BUDGET // min(sum(map(len, scenes)), _CONTEXT_BUDGET), 2 * data.gaussians)
    starts = np.cumsum([0, *(len(scene) - first for scene, first, _ in parts)]).tolist()
    splits: tuple[list, list] = [], []
    for place, (scene, first, held) in enumerate(parts):

        def report(task: str, done: int, total: int, place: int = place) -> None:
            share = (starts[place + 1] - starts[place]) * done // total
            progress("Tracking scenes", starts[place] + share, starts[-1])

        report("", 0, 1)
        recall = None if store is None else partial(store.recall, place)
        episodes = cut_into_episodes(scene, settings, kept, most, random, report, first, recall)
        if not episodes:
            raise InputError(
                f"{scene.name} has no three frames in a row{' at its end' * (first > 1)} that can be matched "
                "to each other; give frames of one sequence, in order."
            )
        splits[int(held)].append(episodes)
    return splits
