"""Meshes and grids, where a wrong match one cell along fits about as well as the right one."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import gsjepa


def sheet(u, v):
    return np.c_[2 * u, 2 * v, 0 * u]


def cloth(u, v):
    return np.c_[2 * u, 2 * v, 0.15 * np.sin(5 * u) * np.cos(4 * v)]


def tube(u, v):
    angle = 2 * np.pi * v
    radius = 0.4 + 0.1 * np.sin(6 * u) + 0.05 * np.cos(angle) + 0.04 * np.sin(3 * angle + 3 * u)
    return np.c_[radius * np.cos(angle), 2 * u, radius * np.sin(angle)]


def on_vertices(points):
    """As a mesh is converted: round, all of one colour, and as large as the edges around them."""
    sizes = KDTree(points).query(points, 5)[0].mean(1, keepdims=True) / 2
    return gsjepa.Gaussians(points.astype(np.float32), np.eye(4)[[0] * len(points)], sizes.repeat(3, 1))


@pytest.mark.parametrize("surface", [sheet, cloth, tube])
@pytest.mark.parametrize("seed", range(4))
def test_a_mesh_that_moves_bends_and_grows_keeps_every_vertex(surface, seed):
    draw = np.random.default_rng(seed)
    before = surface(*np.indices((50, 60)).reshape(2, -1) / [[50], [60]])
    bent = draw.uniform(0.98, 1.02) * (before + 0.01 * seed * np.sin(2 * before[:, [1, 2, 0]]))
    after = Rotation.from_rotvec(draw.normal(0, 0.03, 3)).apply(bent) + draw.normal(0, 0.025, 3)
    order = draw.permutation(len(before))
    found = gsjepa.match(on_vertices(before)[order], on_vertices(after))
    assert found.successors.tolist() == order.tolist()


def test_a_hole_in_a_grid_is_still_a_hole():
    grid = on_vertices(sheet(*np.indices((40, 40)).reshape(2, -1) / 40))
    hole = (grid.means - 1).abs()[:, :2].amax(1) < 0.17
    events = gsjepa.match(grid[~hole], grid.replace(means=grid.means + 0.01)).events
    assert [event.targets for event in events] == [(row,) for row in hole.nonzero().flatten().tolist()]


@pytest.mark.parametrize("frame", [0, 1, 2, 7])
def test_nothing_is_born_in_an_animated_mesh(data, frame):
    assert not gsjepa.match(*gsjepa.open(data / "sequences/monkey")[frame : frame + 2]).events
