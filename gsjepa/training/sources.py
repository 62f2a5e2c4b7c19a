"""Where episodes come from: generated worlds, or the user's scenes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import torch
from numpy.random import Generator

from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsjepa.scene import Trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.tracking import Tracker
from gsjepa.training.episodes import Episode, Tracks, episode
from gsjepa.training.following import followed
from gsjepa.training.settings import Settings
from gsjepa.worlds.bvh import Motion, read_bvh
from gsjepa.worlds.catalogue import WORLDS
from gsjepa.worlds.people import person

# Tracks and context frames stored for all of the user's scenes together, which bounds memory at about 2 GB.
_TRACK_BUDGET = 600_000
_CONTEXT_BUDGET = 12_000
# Scenes with more Gaussians than this in all their frames are read a window at a time.
_WHOLE_SCENE_ROWS = 200_000
_SAMPLES_A_SCENE = 8


def generated_episodes(settings: Settings, progress: Progress) -> tuple[list[Episode], list[Episode]]:
    """For training and for validation, from disjoint seeds."""
    data = settings.data
    # A short run would never see most of the scenes.
    wanted = min(data.scenes, -(-settings.steps * settings.batch // _SAMPLES_A_SCENE))
    counts = wanted, min(data.validation_scenes, wanted)
    splits = []
    for split, (count, makers) in enumerate(zip(counts, _makers(settings), strict=True)):
        names = list(makers)
        shares = np.cumsum([data.worlds[name] for name in names])
        episodes = []
        for number in range(count):
            progress("Generating scenes", split * wanted + number, sum(counts))
            random = np.random.default_rng([settings.seed, split, number])
            scene = makers[names[np.searchsorted(shares, shares[-1] * (number + 0.5) / count)]](random)
            episodes += _episodes(scene, settings, 2 * data.gaussians, 4, random, lambda *_: None)
        splits.append(episodes)
    return splits[0], splits[1]


def scene_episodes(
    scenes: Sequence[Trajectory], settings: Settings, progress: Progress
) -> tuple[list[Episode], list[Episode]]:
    """Validation takes whole scenes, or the end of the only one."""
    random = np.random.default_rng(settings.seed)
    for scene in scenes:
        if len(scene) < (least := 3 if len(scenes) > 1 else 4):
            raise InputError(
                f"{scene.name} has {len(scene)} frames, and training needs {least}; give a longer sequence."
            )
    splits: list[list[tuple[Trajectory, int]]]
    if len(scenes) > 1:
        held = random.permutation(len(scenes)) < max(round(settings.data.held_out * len(scenes)), 1)
        held[held.argmin()] = False
        splits = [
            [(scene, 1) for scene, out in zip(scenes, held, strict=True) if out == side]
            for side in (False, True)
        ]
    else:
        (scene,) = scenes
        cut = max(len(scene) - max(round(settings.data.held_out * len(scene)), 1), 3)
        splits = [[(scene[:cut], 1)], [(scene, cut - 1)]]

    contexts = max(_CONTEXT_BUDGET // len(scenes), 1)
    kept = np.clip(
        _TRACK_BUDGET // min(sum(map(len, scenes)), _CONTEXT_BUDGET), 2 * settings.data.gaussians, None
    )
    results: list[list[Episode]] = [[], []]
    done = 0
    for split, episodes in zip(splits, results, strict=True):
        for scene, first in split:

            def report(task: str, part: int, parts: int, done: int = done) -> None:
                progress("Tracking scenes", done * parts + part, parts * sum(map(len, splits)))

            episodes += _episodes(scene, settings, kept, contexts, random, report, first)
            done += 1
        if not episodes:
            raise InputError(
                f"{split[0][0].name} has no three frames in a row that can be matched to each other; "
                "give frames of one sequence, in order."
            )
    return results[0], results[1]


def _episodes(
    scene: Trajectory,
    settings: Settings,
    kept: int,
    most: int,
    random: Generator,
    progress: Progress,
    first: int = 1,
) -> list[Episode]:
    """One episode if rows and groups never change; otherwise one for each of at most `most` context frames."""
    data, model = settings.data, settings.model
    horizon = max(map(sum, data.routes))
    contexts = range(first, len(scene) - 1)
    if data.full_windows:
        contexts = range(max(first, model.context - 1), len(scene) - horizon)
    times, actions = scene.times.numpy(), None
    if scene.actions is not None:
        actions = as_numpy(scene.actions.flatten().float()).reshape(len(scene.actions), -1)
        actions = np.pad(actions, ((0, len(scene) - len(actions)), (0, 0)))
    if data.matcher:
        scene = scene.with_frames(frame.replace(ids=None) for frame in scene)
    progress("", 0, 1)
    if contexts and _rows_are_fixed(scene):
        return [episode(Tracks.of_rows(list(scene)), contexts, times, actions, horizon, kept, random)]

    tracker, episodes = Tracker(scene), []
    chosen = sorted(random.choice(contexts, min(most, len(contexts)), replace=False).tolist())
    for done, at in enumerate(chosen):

        def report(*_: object, done: int = done) -> None:
            progress("", done, len(chosen))

        report()
        found = followed(
            tracker, at, model.context, min(at + horizon, len(scene) - 1), model.slots, random, report
        )
        if found is not None:
            tracks, known = found
            span = slice(at + 1 - known, at + 1 - known + len(tracks.means))
            part = None if actions is None else actions[span]
            episodes.append(
                episode(tracks, range(known - 1, known), times[span], part, horizon, kept, random)
            )
    # One window's own error would make the calm moments count the most.
    difficulty = np.mean([each.difficulty for each in episodes], 0) if episodes else None
    return [replace(each, difficulty=difficulty) for each in episodes if difficulty is not None]


def _rows_are_fixed(scene: Trajectory) -> bool:
    first = scene[0]
    if first.ids is None or first.groups is None or not 0 < len(first) * len(scene) <= _WHOLE_SCENE_ROWS:
        return False
    if len(first.ids.unique()) < len(first) or first.ids.min() < 0:
        return False
    return all(
        frame.ids is not None
        and frame.groups is not None
        and torch.equal(frame.ids, first.ids)
        and torch.equal(frame.groups, first.groups)
        and frame.active.all()
        for frame in scene
    )


def _makers(settings: Settings) -> list[dict[str, Callable[[Generator], Trajectory]]]:
    """The worlds to train on, and those to validate on, where people are other recordings."""
    data = settings.data
    names = [name for name, share in data.worlds.items() if share and (name != "people" or data.motion)]
    for name in names:
        if name not in WORLDS and name != "people":
            raise InputError(f"data.worlds names {name!r}; choose from {', '.join(WORLDS)} and people.")
    if not names:
        raise InputError(
            "There is nothing to train on; give scenes, or set data.worlds (people needs data.motion)."
        )
    makers = [{name: resolve_name(WORLDS[name]) for name in names if name != "people"} for _ in range(2)]
    if "people" in names:
        motions = _motions(Path(data.motion).expanduser(), data.exclude)
        held = motions[5::12] or motions[-1:]
        for maker, part in zip(
            makers, ([m for m in motions if not any(m is h for h in held)] or held, held), strict=True
        ):
            maker["people"] = lambda random, part=part: person(part, random)
    return makers


def _motions(folder: Path, exclude: Sequence[str]) -> list[Motion]:
    paths = sorted(folder.rglob("[!.]*.[bB][vV][hH]"))
    motions = [
        read_bvh(path) for path in paths if not any(fnmatch(path.name, pattern) for pattern in exclude)
    ]
    motions = [motion for motion in motions if len(motion) > 8]
    if not motions:
        raise InputError(
            f"{folder} has no BVH files of more than 8 frames; set data.motion to a folder of them."
        )
    return motions
