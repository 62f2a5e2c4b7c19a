import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from gsjepa.matching.kdtree import build_tree, nearest
from gsjepa.matching.neighbours import own_neighbours


@given(st.integers(1, 400), st.integers(1, 12), st.sampled_from([1, 3, 1000]), st.integers(0, 99))
def test_nearest_agrees_with_brute_force_even_among_duplicates(count, wanted, levels, seed):
    draw = np.random.default_rng(seed)
    points, queries = draw.integers(levels, size=(count, 3)) / levels, draw.random((20, 3))
    tree = build_tree(points)
    found, apart = nearest(tree, queries, wanted)
    distances = cdist(queries, points, "sqeuclidean")
    np.testing.assert_allclose(apart, np.sort(distances)[:, :wanted], atol=1e-5)
    np.testing.assert_allclose(apart, np.take_along_axis(distances, tree.order[found], 1), atol=1e-5)


@given(st.integers(1, 400), st.sampled_from([1, 3, 1000]), st.integers(0, 99))
def test_own_neighbours_agree_with_brute_force_even_among_duplicates(count, levels, seed):
    tree = build_tree(np.random.default_rng(seed).integers(levels, size=(count, 3)) / levels)
    found, apart = own_neighbours(tree)
    distances = cdist(tree.points, tree.points)
    np.testing.assert_allclose(apart, np.sort(distances)[:, 1:9], rtol=1e-5)
    np.testing.assert_allclose(apart, np.take_along_axis(distances, found, 1), rtol=1e-5)
    assert all(len(set(row)) == len(row) for row in found)
