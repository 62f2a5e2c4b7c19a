import numpy as np
import pytest

from gsjepa import Gaussians


@pytest.fixture(scope="session")
def cloud():
    """Makes random Gaussians about as large as their spacing."""

    def make(count, seed=0):
        draw = np.random.default_rng(seed)
        scales = np.exp(draw.normal(0, 0.4, (count, 3))) * 0.3 / np.cbrt(max(count, 1))
        means, quats = draw.random((count, 3)), draw.normal(size=(count, 4))
        return Gaussians(means.astype(np.float32), quats, scales, draw.random(count), draw.random((count, 3)))

    return make
