import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

# The singular angles, and both sides of each switch between a series and a closed form.
ANGLES = [0, 1e-20, 1e-8, 1e-3, 0.0099, 0.0101, 0.0199, 0.0201, 0.199, 0.201, 1, 3, np.pi - 1e-6, np.pi]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(params=[(torch.float64, 1e-12), (torch.float32, 3e-6)], ids=["float64", "float32"])
def precision(request):
    """A dtype, and the error allowed in it on values near 1."""
    return request.param


@pytest.fixture
def rotvecs(random):
    """(angles, axes, 3), ending with pi, about the coordinate axes, a diagonal and random axes."""
    axes = np.concatenate([np.eye(3), [[1, -1, 0]], random.normal(size=(8, 3))])
    return np.multiply.outer(ANGLES, axes / np.linalg.norm(axes, axis=1, keepdims=True))


@pytest.fixture
def covariances(random):
    """Makes randomly turned covariances from standard deviations (N, 3)."""

    def make(scales):
        axes = (
            Rotation.from_quat(random.normal(size=(len(scales), 4))).as_matrix() * np.array(scales)[:, None]
        )
        return axes @ axes.mT

    return make
