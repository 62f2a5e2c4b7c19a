import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import expm, logm
from torch.autograd import gradcheck

from gsjepa.geometry.se3 import about, invert, rigid, se3_distance, se3_log, transform


def exponential(twist):
    x, y, z, *shift = twist
    return expm(np.array([[0, -z, y, shift[0]], [z, 0, -x, shift[1]], [-y, x, 0, shift[2]], [0, 0, 0, 0]]))


def se3_exp(twists):
    """The same by torch, which has its gradient."""
    x, y, z, u, v, w = twists.double().unbind(-1)
    entries = [0 * x, -z, y, u, z, 0 * x, -x, v, -y, x, 0 * x, w, *[0 * x] * 4]
    return torch.stack(entries, -1).unflatten(-1, (4, 4)).matrix_exp().to(twists.dtype)


points = st.tuples(*[st.floats(-5, 5, width=16)] * 3).map(lambda xyz: torch.tensor(xyz).double())
motions = st.tuples(*[st.floats(-0.875, 0.875, width=16)] * 6).map(
    lambda twist: torch.tensor(exponential(twist))
)


@pytest.fixture
def twists(rotvecs, random):
    return np.concatenate([rotvecs, random.uniform(-1, 1, rotvecs.shape)], -1)


def test_log_undoes_the_matrix_exponential(twists, precision):
    dtype, tolerance = precision
    true = np.apply_along_axis(exponential, -1, twists)
    found = se3_log(torch.tensor(true, dtype=dtype))
    assert found.dtype == dtype
    assert_allclose(found[:-1], twists[:-1], atol=tolerance, rtol=0)
    # A half turn has two logarithms.
    assert_allclose(
        np.apply_along_axis(exponential, -1, found[-1].double().numpy()), true[-1], atol=tolerance, rtol=0
    )


@given(motions, motions, points)
def test_motions_form_a_group_that_acts_on_points(a, b, point):
    assert_allclose(invert(a), np.linalg.inv(a.numpy()), atol=1e-12)
    assert_allclose(transform(a, point), (a.numpy() @ [*point, 1])[:3], atol=1e-12)
    assert_allclose(transform(a @ b, point), transform(a, transform(b, point)), atol=1e-12)
    assert_allclose(rigid(a[:3, :3], a[:3, 3]), a, atol=1e-12)


@given(motions, points, points)
def test_about_moves_the_origin_to_the_pivot(motion, pivot, point):
    assert_allclose(
        transform(about(motion, pivot), point - pivot) + pivot, transform(motion, point), atol=1e-12
    )


@given(motions, motions, motions)
def test_distance_is_the_twist_length_and_is_symmetric_and_left_invariant(a, b, c):
    between = logm(np.linalg.inv(a.numpy()) @ b.numpy()).real
    true = np.linalg.norm([between[2, 1], between[0, 2], between[1, 0], *between[:3, 3]])
    assert_allclose([se3_distance(a, b), se3_distance(b, a), se3_distance(c @ a, c @ b)], true, atol=1e-9)


def test_gradients_match_finite_differences_at_every_angle(twists):
    twist = torch.tensor(twists[:, 3:5], requires_grad=True)
    assert gradcheck(lambda t: se3_exp(se3_log(se3_exp(t))), twist, fast_mode=True)


@pytest.mark.parametrize("entry", range(6))
def test_log_of_exp_has_the_identity_as_its_jacobian(twists, precision, entry):
    dtype, tolerance = precision
    twist = torch.tensor(twists[:-2], dtype=dtype, requires_grad=True)
    se3_log(se3_exp(twist))[..., entry].sum().backward()
    assert_allclose(twist.grad - torch.eye(6)[entry], 0, atol=100 * tolerance)


def test_distance_has_a_finite_gradient_at_no_turn_and_a_half_turn(precision):
    still = torch.eye(4, dtype=precision[0])
    motion = torch.stack([still, still * torch.tensor([1, -1, -1, 1])]).requires_grad_()
    distances = se3_distance(still, motion)
    distances.sum().backward()
    assert distances.tolist() == pytest.approx([0, np.pi])
    assert motion.grad.isfinite().all()
