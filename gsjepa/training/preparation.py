"""From a recipe to its data and its first network."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from gsjepa import io
from gsjepa.errors import InputError
from gsjepa.model.catalogue import checkpoint_path
from gsjepa.model.checkpoint import load_network
from gsjepa.model.network import Network, build_network
from gsjepa.progress import Progress
from gsjepa.training.episodes import Episode
from gsjepa.training.run_folder import Recipe
from gsjepa.training.settings import Settings
from gsjepa.training.sources import generated_episodes, scene_episodes


def prepare(
    recipe: Recipe, restoring: bool, progress: Progress
) -> tuple[Recipe, Network, list[Episode], list[Episode]]:
    """The recipe with the size of its actions filled in, its network, and episodes to train and validate on.

    When `restoring`, the weights will come from the run's own state.
    """
    settings = recipe.settings
    _check(settings)
    start = None if recipe.start is None or restoring else load_network(checkpoint_path(recipe.start))
    if recipe.scenes:
        end = None if recipe.until is None else recipe.until + 1
        training, held_out = scene_episodes(
            [io.open(path)[:end] for path in recipe.scenes], settings, progress
        )
    else:
        training, held_out = generated_episodes(settings, progress)

    actions = [
        each.actions for each in (*training, *held_out) if each.actions is not None and settings.data.actions
    ]
    sizes = {each.shape[1] for each in actions} | {settings.model.action_size} - {0}
    if len(sizes) > 1:
        raise InputError(
            f"Actions of {' and '.join(map(str, sorted(sizes)))} numbers are mixed; train on one size."
        )
    config = replace(settings.model, action_size=max(sizes, default=0))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        network = build_network(config)
    _calibrate(network, training)
    if start is not None:
        _inherit(network, start, str(recipe.start))
    return replace(recipe, settings=replace(settings, model=config)), network, training, held_out


def _check(settings: Settings) -> None:
    data, model = settings.data, settings.model
    if not data.routes or not all(data.routes) or max(map(sum, data.routes)) > 64:
        raise InputError("data.routes needs routes of 1 to 64 frames, such as [[1], [2, 2]].")
    if min(data.lengths, default=0) < 2:
        raise InputError("data.lengths needs lengths of 2 frames or more, such as [4, 8].")
    if model.slots and not model.existence:
        raise InputError("model.slots reserves slots for births, which needs model.existence = true.")


def _calibrate(network: Network, episodes: Sequence[Episode]) -> None:
    speed = float(
        np.mean(
            [each.difficulty[0] + np.linalg.norm(each.groups[..., :3], axis=-1).mean() for each in episodes]
        )
    )
    actions = [each.actions for each in episodes if each.actions is not None]
    scale = np.sqrt(np.square(np.concatenate(actions)).mean(0)) if actions else None
    times = min(each.times[0] for each in episodes), max(each.times[-1] for each in episodes)
    network.calibrate(
        speed, None if scale is None else torch.from_numpy(np.where(scale > 0, scale, 1)), times
    )


def _inherit(network: Network, start: Network, name: str) -> None:
    """Parts that `start` lacks, such as a head for actions, begin afresh."""
    ours, theirs = network.state_dict(), start.state_dict()
    if any(key not in ours or ours[key].shape != value.shape for key, value in theirs.items()):
        raise InputError(
            f"The model settings do not fit {name}, which is {start.config}; change only what it lacks."
        )
    network.load_state_dict(theirs, strict=False)
