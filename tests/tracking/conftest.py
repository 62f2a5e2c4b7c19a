import numpy as np
import pytest

from gsjepa import Gaussians
from gsjepa.worlds.densify import Changes, densify, hide


@pytest.fixture(scope="session")
def truth():
    """Seven shuffled frames in three parts, with events of every kind."""
    draw = np.random.default_rng(0)
    scales = 0.02 * np.exp(draw.normal(0, 0.4, (1500, 3)))
    rows = (
        draw.random((1500, 3)),
        draw.normal(size=(1500, 4)),
        scales,
        draw.random(1500),
        draw.random((1500, 3)),
    )
    return densify(Gaussians(*rows), Changes(parts=3, travel=1.5), frames=7)


@pytest.fixture(scope="session")
def shuffled(truth):
    return truth.with_frames(map(hide, truth))


@pytest.fixture(scope="session")
def agreement():
    """The share of rows whose two labels are each other's commonest."""

    def share(first, second):
        table = np.zeros((first.max() + 1, second.max() + 1))
        np.add.at(table, (first.numpy(), second.numpy()), 1)
        return min(table.max(0).sum(), table.max(1).sum()) / len(first)

    return share
