"""From a recipe to its data and its first network."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from gsjepa.errors import InputError
from gsjepa.model.catalogue import checkpoint_path
from gsjepa.model.checkpoint import load_network
from gsjepa.model.network import Network, build_network
from gsjepa.progress import Progress
from gsjepa.training.episode_store import EpisodeStore
from gsjepa.training.episodes import Episode, Scenes
from gsjepa.training.generated import generated_episodes
from gsjepa.training.run_folder import Recipe
from gsjepa.training.settings import Settings
from gsjepa.training.user_scenes import open_scenes, scene_episodes

_LONGEST_ROUTE = 64
_CALIBRATION_SCENES = 64
# Float32 tells times apart only while they lie within this many of their own spans from zero.
_FARTHEST_TIME = 1e4


def prepare(
    recipe: Recipe, restoring: bool, progress: Progress, store: EpisodeStore | None = None
) -> tuple[Network, Scenes, Scenes]:
    """The network, with the size of its actions filled in, and the scenes to train and to validate on.

    When `restoring`, the weights will come from the run's own state.
    """
    settings = recipe.settings
    _check(settings)
    start = None if recipe.start is None or restoring else load_network(checkpoint_path(recipe.start))
    training: Scenes
    held_out: Scenes
    if recipe.scenes:
        end = None if recipe.until is None else recipe.until + 1
        scenes = [scene[:end] for scene in open_scenes(recipe.scenes)]
        training, held_out = scene_episodes(scenes, settings, progress, store)
        sample = [*training, *held_out]
    else:
        training, held_out = generated_episodes(settings)
        for number in range(len(held_out)):
            progress("Generating scenes to validate on", number, len(held_out))
            held_out[number]
        sample = [
            training[number] for number in range(0, len(training), -(-len(training) // _CALIBRATION_SCENES))
        ]

    episodes = [episode for scene in sample for episode in scene]
    sizes = {each.actions.shape[1] for each in episodes if each.actions is not None}
    sizes = (sizes | {settings.model.action_size}) - {0}
    if len(sizes) > 1:
        raise InputError(
            f"Actions of {' and '.join(map(str, sorted(sizes)))} numbers are mixed; train on one size, "
            "or set data.actions = false."
        )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        network = build_network(replace(settings.model, action_size=max(sizes, default=0)))
    _calibrate(network, episodes)
    if start is not None:
        _inherit(network, start, str(recipe.start))
    return network, training, held_out


def _check(settings: Settings) -> None:
    data, model, loss = settings.data, settings.model, settings.loss
    if not data.routes or not all(data.routes) or max(map(sum, data.routes)) > _LONGEST_ROUTE:
        raise InputError(f"data.routes needs routes of 1 to {_LONGEST_ROUTE} frames, such as [[1], [2, 2]].")
    if min(data.lengths, default=0) < 2:
        raise InputError("data.lengths needs lengths of 2 frames or more, such as [4, 8].")
    if model.slots and not model.existence:
        raise InputError("model.slots reserves slots for births, which needs model.existence = true.")
    if not (loss.endpoint or loss.path or loss.geometry):
        raise InputError(
            "No loss looks at the truth; give loss.endpoint, loss.path or loss.geometry a weight."
        )


def _calibrate(network: Network, episodes: Sequence[Episode]) -> None:
    speeds = [each.difficulty[0] + np.linalg.norm(each.groups[..., :3], axis=-1).mean() for each in episodes]
    scale = None
    if actions := [each.actions for each in episodes if each.actions is not None]:
        sizes = np.sqrt(np.square(np.concatenate(actions)).mean(0))
        scale = torch.from_numpy(np.where(sizes > 0, sizes, 1))
    first, last = min(each.times[0] for each in episodes), max(each.times[-1] for each in episodes)
    if network.config.absolute_time and abs(first) > _FARTHEST_TIME * (last - first):
        raise InputError(
            f"The scenes' times start at {first:g}, too far from 0 for model.absolute_time; "
            "count them from the start of the recording."
        )
    network.calibrate(float(np.mean(speeds)), scale, (first, last))


def _inherit(network: Network, start: Network, name: str) -> None:
    """Parts that `start` lacks, such as a head for actions, begin afresh."""
    ours, theirs = network.state_dict(), start.state_dict()
    if any(key not in ours or ours[key].shape != value.shape for key, value in theirs.items()):
        before, now = vars(start.config), vars(network.config)
        differences = ", ".join(
            f"model.{key} = {value}" for key, value in before.items() if now[key] != value
        )
        raise InputError(
            f"{name} has {differences}, and its weights do not fit otherwise; leave that as it is."
        )
    network.load_state_dict(theirs, strict=False)
