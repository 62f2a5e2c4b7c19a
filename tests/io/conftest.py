import numpy as np
import pytest
import torch
from plyfile import PlyData, PlyElement
from torch.testing import assert_close

from gsjepa import Gaussians


@pytest.fixture(scope="session")
def cloud():
    """Makes seeded Gaussians, with any other fields as given."""

    def make(count=20, seed=0, degree=0, **others):
        random = np.random.default_rng(seed)
        quats = random.normal(size=(count, 4))
        return Gaussians(
            random.normal(size=(count, 3)).astype("f4"),
            quats / np.linalg.norm(quats, axis=1, keepdims=True),
            random.uniform(0.02, 0.1, (count, 3)),
            random.uniform(0.1, 0.9, count),
            random.uniform(0.1, 0.9, (count, 3)),
            sh=random.uniform(-0.8, 0.8, (count, degree * (degree + 2), 3)),
            **others,
        )

    return make


@pytest.fixture(scope="session")
def ply_columns():
    """The columns that 3DGS writes for some Gaussians, by name."""

    def columns(g):
        def numbered(prefix, values):
            return {f"{prefix}_{i}": column for i, column in enumerate(values.T)}

        named = {
            **dict(zip("xyz", g.means.T, strict=True)),
            **numbered("f_dc", (g.colors - 0.5) / 0.28209479177),
            **({} if g.sh is None else numbered("f_rest", g.sh.transpose(1, 2).flatten(1))),
            "opacity": g.opacities.logit(),
            **numbered("scale", g.scales.log()),
            **numbered("rot", g.quats),
        }
        return {name: column.numpy().copy() for name, column in named.items()}

    return columns


@pytest.fixture(scope="session")
def write_ply():
    """Writes columns through plyfile."""

    def write(path, columns, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = np.rec.fromarrays(list(columns.values()), names=list(columns))
        PlyData([PlyElement.describe(rows, "vertex")], **options).write(path)
        return path

    return write


@pytest.fixture(scope="session")
def assert_same():
    """Compares two frames, field by field."""

    def check(actual, expected, atol=1e-5):
        assert_close(actual.columns(), expected.columns(), atol=atol, rtol=0, equal_nan=True)
        assert_close(actual.extras, expected.extras, atol=0, rtol=0, equal_nan=True)

    return check


@pytest.fixture
def rich(cloud):
    """A frame with every field."""
    extras = {
        "object_id": torch.arange(20, dtype=torch.int32),
        "flow field": torch.randn(20, 2, 3),
        "x": torch.arange(20) % 2 == 0,
        "重さ": torch.randn(20, dtype=torch.float64),
        "stamp": torch.arange(20) + 2**60,
        "half": torch.randn(20, 1).bfloat16(),
    }
    return cloud(
        degree=2,
        ids=torch.arange(20) * 2**35 - 1,
        groups=torch.arange(20) % 3 * 7,
        features=torch.randn(20, 4),
        existence=torch.linspace(0, 1, 20),
        extras=extras,
    )
