import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation
from torch.autograd import gradcheck

from gsjepa.geometry import rotations as so3

quats = st.tuples(*[st.floats(-4, 4, width=16)] * 4).filter(any).map(lambda q: torch.tensor(q).double())


def scipy(wxyz):
    return Rotation.from_quat(np.asarray(wxyz, float), scalar_first=True)


def test_conversions_agree_with_scipy_at_every_angle(rotvecs, precision):
    dtype, tolerance = precision
    true = Rotation.from_rotvec(rotvecs.reshape(-1, 3))
    rotvec, quat, matrix = (
        torch.tensor(values, dtype=dtype)
        for values in (rotvecs.reshape(-1, 3), true.as_quat(scalar_first=True), true.as_matrix())
    )
    assert_allclose(so3.rotvec_to_quat(rotvec), quat, atol=tolerance, rtol=0)
    for found in so3.rotvec_to_matrix(rotvec), so3.quat_to_matrix(quat), so3.quat_to_matrix(-3 * quat):
        assert found.dtype == dtype
        assert_allclose(found, matrix, atol=tolerance, rtol=0)
    assert (scipy(so3.matrix_to_quat(matrix)) * true.inv()).magnitude().max() < tolerance
    for found in so3.matrix_to_rotvec(matrix), so3.quat_to_rotvec(quat), so3.quat_to_rotvec(-3 * quat):
        assert (Rotation.from_rotvec(found.double().numpy()) * true.inv()).magnitude().max() < tolerance
        assert_allclose(found.double().norm(dim=1), true.magnitude(), rtol=tolerance)


@given(quats, quats)
def test_the_product_applies_the_second_rotation_first(a, b):
    product = so3.quat_to_matrix(so3.quat_multiply(a, b))
    assert_allclose(product, (scipy(a) * scipy(b)).as_matrix(), atol=1e-12)


@given(quats, quats, quats)
def test_quaternions_form_a_group(a, b, c):
    times, unit = so3.quat_multiply, so3.normalize_quat(a)
    assert_allclose(times(times(a, b), c), times(a, times(b, c)), atol=1e-12)
    assert_allclose(times(unit, unit * unit.new_tensor([1, -1, -1, -1])), [1, 0, 0, 0], atol=1e-12)


def test_rotate_broadcasts_as_scipy_applies(random):
    quat, points = random.normal(size=4), random.normal(size=(5, 3))
    turned = so3.rotate(so3.quat_to_matrix(torch.tensor(quat)), torch.tensor(points))
    assert_allclose(turned, scipy(quat).apply(points))


def test_a_zero_quaternion_is_the_identity_with_a_finite_gradient():
    zero = torch.zeros(4, requires_grad=True)
    matrix = so3.quat_to_matrix(zero)
    matrix.sum().backward()
    assert matrix.equal(torch.eye(3))
    assert zero.grad.isfinite().all()


@pytest.mark.parametrize("batch", [(), (0,), (2, 5)])
def test_any_batch_shape_is_kept(batch):
    assert so3.matrix_to_rotvec(so3.rotvec_to_matrix(torch.ones(*batch, 3))).shape == (*batch, 3)


def test_gradients_match_finite_differences_at_every_angle(rotvecs):
    rotvec = torch.tensor(rotvecs[:, 3:5], requires_grad=True)
    assert gradcheck(so3.rotvec_to_matrix, rotvec, fast_mode=True)
    # The logarithm changes sign at pi, so there it is checked through the rotation that it stands for.
    assert gradcheck(
        lambda v: so3.rotvec_to_matrix(so3.matrix_to_rotvec(so3.rotvec_to_matrix(v))), rotvec, fast_mode=True
    )


def test_log_of_exp_has_the_identity_as_its_jacobian(rotvecs, precision):
    dtype, tolerance = precision
    rotvec = torch.tensor(rotvecs[:-2], dtype=dtype, requires_grad=True)
    so3.matrix_to_rotvec(so3.rotvec_to_matrix(rotvec))[..., 1].sum().backward()
    assert_allclose(rotvec.grad - torch.tensor([0, 1, 0]), 0, atol=10 * tolerance)
