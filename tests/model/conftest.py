import pytest
import torch

from gsjepa import load_model
from gsjepa.model.config import Config
from gsjepa.model.network import build_network


@pytest.fixture(scope="session")
def default():
    return load_model("default", "cpu")


@pytest.fixture
def stirred():
    """Makes a network whose layers are all awake, as they are after training."""

    def make(**config):
        torch.manual_seed(0)
        network = build_network(Config(width=32, **config))
        for parameter in network.parameters():
            parameter.data += 0.05 * torch.randn_like(parameter)
        return network

    return make
