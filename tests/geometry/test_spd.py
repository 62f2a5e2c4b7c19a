import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import linalg
from scipy.spatial.transform import Rotation
from torch.autograd import gradcheck

from gsjepa.geometry import spd

SCALES = [(1, 1, 1), (1, 1, 0.5), (0.5, 0.5, 1), (1, 1 + 1e-9, 1 - 1e-9), (1.2, 0.7, 0.4)]
FLAT = [(1, 1, 1e-9), (1, 1e-7, 1e-8), (1e-3, 2e-4, 0), (1e4, 1, 1e-4), (0, 0, 0)]


def symmetric(matrices):
    return (matrices + matrices.mT) / 2


def test_exp_and_cholesky_agree_with_scipy(covariances, precision):
    dtype, tolerance = precision
    for covar in covariances(SCALES * 4):
        given, root = torch.tensor(covar, dtype=dtype), linalg.cholesky(covar, lower=True)
        assert_allclose(spd.symmetric_exp(given), linalg.expm(covar), atol=3 * tolerance)
        entries = [*np.log(root.diagonal()), *root[np.tril_indices(3, -1)]]
        assert_allclose(spd.log_cholesky(given), entries, atol=tolerance)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_distance_is_that_of_the_generalised_eigenvalues_in_any_unit(covariances, random, precision, unit):
    dtype, tolerance = precision
    a, b = (covariances(unit * random.uniform(0.3, 1.5, (30, 3))) for _ in "ab")
    true = [np.linalg.norm(np.log(linalg.eigvalsh(y, x))) for x, y in zip(a, b, strict=True)]
    found = spd.affine_invariant_distance(torch.tensor(a, dtype=dtype), torch.tensor(b, dtype=dtype))
    assert found.dtype == dtype
    assert_allclose(found, true, atol=tolerance)


def test_distance_is_a_metric_that_no_linear_map_changes(covariances, random):
    a, b, c, warp = (torch.tensor(covariances(random.uniform(0.3, 1.5, (100, 3)))) for _ in range(4))
    distance = spd.affine_invariant_distance
    assert_allclose(distance(a, a), 0, atol=1e-12)
    assert_allclose(distance(a, b), distance(b, a))
    assert_allclose(distance(warp @ a @ warp.mT, warp @ b @ warp.mT), distance(a, b))
    assert (distance(a, c) <= distance(a, b) + distance(b, c)).all()


def test_gradients_match_finite_differences_at_repeated_eigenvalues(covariances):
    covars = torch.tensor(np.concatenate([covariances(SCALES), [np.eye(3)]]), requires_grad=True)
    other = 2 * torch.eye(3, dtype=torch.float64)
    for function in (
        spd.symmetric_exp,
        spd.log_cholesky,
        lambda a: spd.affine_invariant_distance(a, other),
    ):
        assert gradcheck(lambda a, function=function: function(symmetric(a)), covars)


def test_floors_lift_only_what_is_flatter_than_the_limit(covariances):
    scales = torch.tensor([[2, -1, 0.01], [2, 1, 1e-9], [0, 5, 0]], dtype=torch.float64)
    lifted = [[2, 1, 0.01], [2, 1, 2e-3], [5e-3, 5, 5e-3]]
    assert_allclose(spd.floor_scales(scales), lifted)
    floored = spd.floor_anisotropy(torch.tensor(covariances(scales.numpy())))
    assert_allclose(np.linalg.eigvalsh(floored) ** 0.5, np.sort(lifted), rtol=1e-8)


@pytest.mark.parametrize(
    "function",
    [
        spd.log_cholesky,
        lambda a: spd.affine_invariant_distance(a, a.detach()),
        lambda a: spd.affine_invariant_distance(a, a.flip(0)),
    ],
    ids=["cholesky", "no distance", "distance"],
)
def test_very_flat_gaussians_give_finite_values_and_gradients(covariances, precision, function):
    covars = torch.tensor(covariances(FLAT * 400), dtype=precision[0], requires_grad=True)
    values = function(covars)
    values.sum().backward()
    assert values.isfinite().all()
    assert covars.grad.isfinite().all()


def test_doubling_a_very_flat_gaussian_is_as_far_as_doubling_a_round_one(covariances):
    covars = torch.tensor(covariances(FLAT[:-1] * 20), dtype=torch.float32)
    assert_allclose(spd.affine_invariant_distance(covars, 4 * covars), np.sqrt(3) * np.log(4), rtol=1e-5)


def test_shapes_are_as_far_apart_as_their_floored_covariances(random):
    quats = random.normal(size=(2, 40, 4))
    scales = random.uniform(0.3, 1.5, (2, 40, 3)) * random.choice([1, 1, 1e-9], (2, 40, 3))
    floored = np.maximum(scales, scales.max(-1, keepdims=True) / spd.MAX_ANISOTROPY)
    turns = Rotation.from_quat(quats.reshape(-1, 4), scalar_first=True).as_matrix().reshape(2, 40, 3, 3)
    a, b = turns * floored[..., None, :]
    true = np.linalg.norm(2 * np.log(np.linalg.svdvals(np.linalg.solve(a, b))), axis=1)
    found = spd.shape_distance(*map(torch.tensor, (quats[0], scales[0], quats[1], scales[1])))
    assert_allclose(found, true, rtol=1e-8)
