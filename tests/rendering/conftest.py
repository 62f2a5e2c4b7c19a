import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gsjepa import Gaussians
from gsviewer.rendering import Camera, shutdown


@pytest.fixture(scope="session")
def oracle():
    """The float64 compositor over gsplat's projection, and the measures of agreement."""
    pytest.importorskip("gsplat")
    path = Path(__file__).parents[2] / "benchmarks" / "rendering_agreement.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


@pytest.fixture(scope="module", autouse=True)
def _leave_nothing_running():
    yield
    shutdown()


@pytest.fixture(scope="session")
def cloud():
    """Makes random Gaussians in the cube from -1 to 1."""

    def make(count=1500, harmonics=0, size=0.04, seed=0):
        rng = np.random.default_rng(seed)
        return Gaussians(
            means=rng.uniform(-1, 1, (count, 3)).astype(np.float32),
            quats=rng.normal(size=(count, 4)),
            scales=size * rng.lognormal(0, 0.7, (count, 3)),
            opacities=rng.uniform(0, 1.2, count).clip(max=1),
            colors=rng.uniform(-0.1, 1.3, (count, 3)),
            sh=rng.normal(0, 0.3, (count, harmonics, 3)) if harmonics else None,
        )

    return make


@pytest.fixture(scope="session")
def balls():
    """Makes round Gaussians at the given means."""

    def make(means, scale=0.1, **others):
        means = np.float32(means).reshape(-1, 3)
        return Gaussians(means, np.tile([1, 0, 0, 0], (len(means), 1)), np.full(means.shape, scale), **others)

    return make


@pytest.fixture(scope="session")
def ahead():
    """At the origin, looking along z; (0, 0, z) falls on the centre of pixel (50, 40)."""
    return Camera(np.eye(4), [[100, 0, 50.5], [0, 100, 40.5], [0, 0, 1]], 101, 81)
