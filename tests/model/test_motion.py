"""Observed motion is split up, and predicted motion is applied, as eqs. 31 and 32 say."""

import numpy as np
import pytest
import torch
from gsplat.cuda._torch_impl import _spherical_harmonics
from numpy.testing import assert_allclose
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

from gsjepa import Gaussians
from gsjepa.geometry.fits import fit_rigid
from gsjepa.geometry.rotations import quat_to_matrix
from gsjepa.model.decoding import Bank, Increment, advanced, unpack_symmetric
from gsjepa.model.kinematics import kinematics
from gsjepa.model.moving import moved
from gsjepa.model.window import Layout

ROWS, GROUPS = 60, 3
INDEX = np.arange(ROWS) % GROUPS


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def source(random):
    means, quats, scales = (
        random.normal(size=(ROWS, 3)),
        random.normal(size=(ROWS, 4)),
        random.uniform(0.3, 1, (ROWS, 3)),
    )
    return Gaussians(means, quats, scales, sh=random.normal(size=(ROWS, 15, 3)))


def increment(random, own):
    shapes = {"turn": (GROUPS, 3), "shift": (GROUPS, 3), "residual": (ROWS, 3), "strain": (ROWS, 6)}
    parts = {
        name: random.normal(size=shape) * (own if shape[0] == ROWS else 1) for name, shape in shapes.items()
    }
    parts["basis"] = Rotation.random(GROUPS, rng=random).as_matrix()
    return Increment(**{name: torch.from_numpy(values) for name, values in parts.items()})


def move(source, step, centroids):
    return moved(source, step, INDEX, centroids, np.ones(ROWS, np.float32), np.ones(ROWS, bool))


def test_both_updates_follow_the_equations(source, random):
    step, centroids = increment(random, 0.3), random.normal(size=(GROUPS, 3))
    rotation, basis = Rotation.from_rotvec(step.turn.numpy()).as_matrix()[INDEX], step.basis.numpy()[INDEX]
    offsets = source.means.numpy() - centroids[INDEX] + np.einsum("nij,nj->ni", basis, step.residual)
    means = np.einsum("nij,nj->ni", rotation, offsets) + (centroids + step.shift.numpy())[INDEX]
    stretch = rotation @ expm(basis @ unpack_symmetric(step.strain).numpy() @ basis.mT)
    covars = stretch @ source.covars.numpy() @ stretch.mT

    layout = Layout(torch.from_numpy(INDEX), torch.zeros(GROUPS, dtype=int), 1)
    axes = quat_to_matrix(source.quats) * source.scales[:, None]
    bank = Bank(layout, source.means, axes, torch.ones(ROWS), torch.from_numpy(centroids))
    for result in (advanced(bank, step), move(source, step, centroids)[0]):
        assert_allclose(result.means, means, atol=1e-9)
        assert_allclose(result.covars, covars, atol=2e-4)


def test_a_flat_gaussian_keeps_its_thin_side(source, random):
    flat = source.replace(scales=source.scales * torch.tensor([1, 1e-7, 1]))
    step = increment(random, 0.1)
    volumes = flat.scales.prod(1) * step.strain[:, :3].sum(1).exp()
    assert_allclose(move(flat, step, np.zeros((GROUPS, 3)))[0].scales.prod(1), volumes, rtol=1e-4)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_colour_turns_with_its_gaussian(source, random, degree):
    source = source.replace(sh=source.sh[:, : (degree + 1) ** 2 - 1])
    result, motion = move(source, increment(random, 0), np.zeros((GROUPS, 3)))
    views = torch.from_numpy(random.normal(size=(ROWS, 3)))
    turned = (torch.from_numpy(motion[INDEX, :3, :3]) @ views[..., None])[..., 0]
    before, after = (torch.cat([torch.zeros(ROWS, 1, 3), each.sh], 1) for each in (source, result))
    assert_allclose(
        _spherical_harmonics(degree, turned, after), _spherical_harmonics(degree, views, before), atol=1e-6
    )


def test_observed_steps_rebuild_the_next_frame(source, random):
    later, _ = move(source, increment(random, 0.02), np.zeros((GROUPS, 3)))
    columns = (
        [getattr(frame, name).numpy() for frame in (source, later)] for name in ("means", "quats", "scales")
    )
    seen = kinematics(*columns, INDEX, GROUPS, 0)
    parts = seen.turns, seen.shifts, seen.orientations, seen.wobbles, seen.strains
    rebuilt, _ = move(
        source, Increment(*(torch.from_numpy(part[:, 0].copy()) for part in parts)), seen.centroids[:, 0]
    )
    assert_allclose(rebuilt.means, later.means, atol=1e-6)
    assert_allclose(rebuilt.covars, later.covars, atol=5e-4)


def test_rigid_fits_agree_with_scipy_and_skip_nan(random):
    before, after = random.normal(size=(2, ROWS, 3))
    after[0] = np.nan
    for group, motion in enumerate(fit_rigid(before, after, INDEX, GROUPS)):
        a, b = (points[1:][INDEX[1:] == group] for points in (before, after))
        rotation = Rotation.align_vectors(b - b.mean(0), a - a.mean(0))[0]
        assert_allclose(
            motion[:3], np.c_[rotation.as_matrix(), b.mean(0) - rotation.apply(a.mean(0))], atol=1e-7
        )


def test_a_point_or_a_line_turns_no_more_than_it_must():
    before = np.array([[5.0, 5, 5], [-1, 0, 0], [1, 0, 0]])
    after = np.array([[6.0, 5, 5], [-0.8, -0.6, 0], [0.8, 0.6, 0]])
    turns = Rotation.from_matrix(fit_rigid(before, after, np.array([0, 1, 1]), 3)[:, :3, :3]).as_rotvec()
    assert_allclose(turns, [[0, 0, 0], [0, 0, np.arctan2(0.6, 0.8)], [0, 0, 0]], atol=1e-6)
