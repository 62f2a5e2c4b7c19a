import numpy as np
import pytest
import torch

from gsjepa.model.network import build_network
from gsjepa.training.batches import pack
from gsjepa.training.cutting import cut_into_episodes
from gsjepa.training.settings import changed, preset

_TINY = {
    "steps": 8,
    "batch": 4,
    "validate_every": 3,
    "validation_samples": 8,
    "model": {"width": 16},
    "data": {"worlds": {"table5": 1}, "scenes": 4, "validation_scenes": 1, "routes": [[1], [1, 1], [2, 2]]},
}


@pytest.fixture(scope="session")
def tiny():
    """Makes settings for a run of a second or less."""
    return lambda name="finetune", **changes: changed(changed(preset(name), _TINY, ""), changes, "")


@pytest.fixture(scope="session")
def awake():
    """Makes a network with no layer at zero, as after training."""

    def make(config):
        torch.manual_seed(0)
        network = build_network(config)
        for weight in network.parameters():
            weight.data += 0.05 * torch.randn_like(weight)
        return network

    return make


@pytest.fixture(scope="session")
def batch_of():
    """Makes a batch of all of each scene's Gaussians, with its context at frame `at`."""

    def make(scenes, settings, at, horizon):
        random, samples, model = np.random.default_rng(0), [], settings.model
        for scene in scenes:
            episode = cut_into_episodes(scene, settings, 1000, 1000, random, first=at)[0]
            samples.append((episode, episode.contexts.start, model.context))
        return pack(samples, model, horizon, 1000, random, torch.device("cpu"))

    return make
