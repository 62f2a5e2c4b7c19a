import numpy as np
import pytest

from gsjepa import Gaussians, Trajectory


@pytest.fixture
def falling():
    """Two groups, labelled 3 and 7, under one constant acceleration of length 0.02, so errors are known."""
    random = np.random.default_rng(0)
    rest, groups = random.normal(size=(20, 3)), np.repeat([7, 3], 10)
    velocity = np.where(groups[:, None] == 7, [0.1, 0, 0], [0, 0, -0.05])
    shape = {"quats": random.normal(size=(20, 4)), "scales": random.uniform(0.05, 0.1, (20, 3))}
    return Trajectory(
        Gaussians(rest + velocity * t + [0, -0.01 * t * t, 0], ids=np.arange(20), groups=groups, **shape)
        for t in range(20)
    )
