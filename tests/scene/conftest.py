import numpy as np
import pytest


@pytest.fixture
def columns():
    """Every per-row field of six Gaussians, in NumPy."""
    random = np.random.default_rng(0)
    shapes = {"means": [3], "quats": [4], "scales": [3], "opacities": [], "colors": [3], "sh": [8, 3]}
    shapes |= {"features": [5], "existence": []}
    reals = {name: random.uniform(0.5, 1, (6, *shape)).astype(np.float32) for name, shape in shapes.items()}
    return reals | {"ids": np.arange(6) + 2**60, "groups": np.array([0, 0, 3, 3, 9, 9], np.uint8)}
