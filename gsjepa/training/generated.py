"""Scenes from generated worlds, made when training first asks for them."""

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.random import Generator

from gsjepa.errors import InputError
from gsjepa.scene import Trajectory
from gsjepa.training.cutting import cut_into_episodes
from gsjepa.training.episodes import Episode
from gsjepa.training.settings import Data, Settings
from gsjepa.worlds.bvh import Motion, read_bvh
from gsjepa.worlds.catalogue import WORLDS
from gsjepa.worlds.people import person

Worlds = Mapping[str, Callable[[Generator], Trajectory]]

TRAINING, VALIDATION, TEST = range(3)
"""The splits, whose seeds are disjoint."""

_SAMPLES_A_SCENE = 8
_WINDOWS_A_SCENE = 4
_ATTEMPTS = 8


class GeneratedScenes(Sequence[list[Episode]]):
    """Each scene's episodes. They depend on the seed, the split and the scene's number alone."""

    def __init__(self, worlds: Worlds, settings: Settings, split: int, count: int) -> None:
        self._worlds, self._settings, self._split, self._count = worlds, settings, split, count
        self._shares = np.cumsum([settings.data.worlds[name] for name in worlds])
        self._made = cache(self._make)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: Any) -> Any:
        return self._made(range(self._count)[number])

    def random(self, number: int) -> Generator:
        """What the world of this scene is called with."""
        return np.random.default_rng([self._settings.seed, self._split, number])

    def _make(self, number: int) -> list[Episode]:
        share = self._shares[-1] * (number + 0.5) / self._count
        name, random = list(self._worlds)[np.searchsorted(self._shares, share)], self.random(number)
        kept = 2 * self._settings.data.gaussians
        for _ in range(_ATTEMPTS):
            scene = self._worlds[name](random)
            if episodes := cut_into_episodes(scene, self._settings, kept, _WINDOWS_A_SCENE, random):
                return episodes
        raise InputError(
            f"The world {name} gives no frames to train on; shorten data.routes, or turn off "
            "data.full_windows or data.matcher."
        )


def generated_episodes(settings: Settings) -> tuple[GeneratedScenes, GeneratedScenes]:
    """For training and for validation."""
    data = settings.data
    # A short run would spend its time on scenes that it sees once.
    count = min(data.scenes, -(-settings.steps * settings.batch // _SAMPLES_A_SCENE))
    seen, unseen = _worlds(data)
    return (
        GeneratedScenes(seen, settings, TRAINING, count),
        GeneratedScenes(unseen, settings, VALIDATION, min(data.validation_scenes, data.scenes)),
    )


def _worlds(data: Data) -> tuple[Worlds, Worlds]:
    """Those to train on, and those to validate on, where people are other recordings."""
    for name in data.worlds:
        if name not in WORLDS and name != "people":
            raise InputError(f"data.worlds names {name!r}; choose from {', '.join(WORLDS)} and people.")
    worlds = {
        name: resolve_name(WORLDS[name]) for name, share in data.worlds.items() if share and name in WORLDS
    }
    if data.worlds.get("people") and data.motion:
        motions = _motions(Path(data.motion), data.exclude)
        held = range(len(motions))[5::12] or [len(motions) - 1]
        seen = [motion for place, motion in enumerate(motions) if place not in held] or motions
        unseen = [motions[place] for place in held]
        return worlds | {"people": partial(person, seen)}, worlds | {"people": partial(person, unseen)}
    if not worlds:
        raise InputError(
            "There is nothing to train on; give scenes, or set data.worlds (people needs data.motion)."
        )
    return worlds, worlds


def _motions(folder: Path, exclude: Sequence[str]) -> list[Motion]:
    paths = sorted(folder.expanduser().rglob("[!.]*.[bB][vV][hH]"))
    motions = [read_bvh(path) for path in paths if not any(fnmatch(path.name, each) for each in exclude)]
    motions = [motion for motion in motions if len(motion) > 8]
    if not motions:
        raise InputError(
            f"{folder} has no BVH files of more than 8 frames; set data.motion to a folder of them."
        )
    return motions
