"""One scene cut into episodes."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gsjepa.progress import Progress, silent
from gsjepa.scene import Gaussians, LazyFrames, Trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.tracking import Tracker
from gsjepa.training.episodes import Episode, Tracks, episode
from gsjepa.training.following import followed
from gsjepa.training.settings import Settings

# Scenes with more Gaussians than this in all their frames are read a window at a time.
_WHOLE_SCENE_ROWS = 200_000


def cut_into_episodes(
    scene: Trajectory,
    settings: Settings,
    kept: int,
    most: int,
    random: Generator,
    progress: Progress = silent,
    first: int = 1,
    recall: Callable[[int, Callable[[Generator], Episode | None]], Episode | None] | None = None,
) -> list[Episode]:
    """One episode if rows and groups never change; otherwise one for each of at most `most` context frames.

    Context frames start at `first`, and each episode keeps about `kept` tracks. `recall` may find a context
    frame's episode in place of tracking it.
    """
    data, model = settings.data, settings.model
    horizon = max(map(sum, data.routes))
    contexts = range(first, len(scene) - 1)
    if data.full_windows:
        contexts = range(max(first, model.context - 1), len(scene) - horizon)
    times, actions = scene.times.numpy(), _actions(scene) if data.actions else None
    scene = _slimmed(scene, model.context + horizon + 1, data.matcher)
    if contexts and (fixed := _fixed_tracks(scene)) is not None:
        return [episode(fixed, contexts, times, actions, horizon, kept, random)]

    tracker, episodes = Tracker(scene), []

    def track(at: int, random: Generator) -> Episode | None:
        found = followed(tracker, at, model.context, min(at + horizon, len(scene) - 1), model.slots, random)
        if found is None:
            return None
        tracks, known = found
        span = slice(at + 1 - known, at + 1 - known + len(tracks.means))
        part = None if actions is None else actions[span]
        return episode(tracks, range(known - 1, known), times[span], part, horizon, kept, random)

    chosen = sorted(random.choice(contexts, min(most, len(contexts)), replace=False).tolist())
    for done, at in enumerate(chosen):
        progress("Tracking", done, len(chosen))
        if found := track(at, random) if recall is None else recall(at, partial(track, at)):
            episodes.append(found)
    # One window's own error would make the calm moments count the most.
    difficulty = sum(each.difficulty / len(episodes) for each in episodes)
    return [replace(each, difficulty=np.asarray(difficulty)) for each in episodes]


def _actions(scene: Trajectory) -> NDArray | None:
    """(T, A). An action that was not recorded is none."""
    if scene.actions is None:
        return None
    actions = as_numpy(scene.actions.float().nan_to_num(0, 0, 0)).reshape(len(scene.actions), -1)
    return np.pad(actions, ((0, len(scene) - len(actions)), (0, 0)))


def _slimmed(scene: Trajectory, window: int, without_ids: bool) -> Trajectory:
    """Without harmonics, which are most of a frame, so that a `window` of large frames is read only once."""

    @lru_cache(window)
    def frame(index: int) -> Gaussians:
        whole = scene[index]
        if whole.sh is None and not without_ids:
            return whole
        means = whole.means if whole.valid.all() else whole.means.where(whole.valid[:, None], np.nan)
        return whole.replace(means=means, sh=None, ids=None if without_ids else whole.ids)

    return scene.with_frames(LazyFrames(len(scene), frame))


def _fixed_tracks(scene: Trajectory) -> Tracks | None:
    """The whole of a small scene, if every frame has the same ids and groups in the same rows."""
    first = scene[0]
    if first.ids is None or first.groups is None or not 0 < len(first) * len(scene) <= _WHOLE_SCENE_ROWS:
        return None
    if len(first.ids.unique()) < len(first) or first.ids.min() < 0:
        return None
    frames = list(scene)
    if not all(_same_rows(frame, first) for frame in frames):
        return None
    tracks = Tracks.of_rows(frames)
    return tracks if tracks.mass.all() else None


def _same_rows(a: Gaussians, b: Gaussians) -> bool:
    pairs = (a.ids, b.ids), (a.groups, b.groups)
    return all(ours is not None and theirs is not None and ours.equal(theirs) for ours, theirs in pairs)
