from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.linalg import eigvalsh, logm
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from scipy.special import huber
from torch.testing import assert_close

from gsjepa.forecast import Latent
from gsjepa.training.losses import (
    Plan,
    gaussian_distance,
    hierarchical_distance,
    motion_distance,
    representation_penalty,
    two_way_distance,
)
from gsjepa.training.settings import Loss, preset

LEVELS = ("scene", "groups", "gaussians")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def latent(random, *counts, spread=1.0):
    return Latent(*(torch.tensor(random.normal(0, spread, (n, 5)), requires_grad=True) for n in counts))


def arrays(state):
    return [tokens.detach().numpy() for tokens in state.levels().values()]


def covariances(random, count):
    axes = random.normal(size=(count, 3, 3))
    return axes @ axes.swapaxes(1, 2) + 0.1 * np.eye(3)


def motions(random, count):
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3] = Rotation.from_rotvec(random.normal(0, 0.5, (count, 3))).as_matrix()
    matrices[:, :3, 3] = random.normal(size=(count, 3))
    return matrices


def test_the_hierarchical_distance_is_eq_15_under_dense_plans(random):
    a, b = latent(random, 2, 3, 7), latent(random, 2, 4, 9)
    dense = [np.eye(2), random.random((3, 4)), random.random((7, 9)) * (random.random((7, 9)) < 0.4)]
    plans = {
        level: Plan(*map(torch.tensor, (*plan.nonzero(), plan[plan > 0])))
        for level, plan in zip(LEVELS, dense, strict=True)
    }
    ours, theirs = arrays(a), arrays(b)
    costs = [cdist(ours[level], theirs[level], "cosine") for level in (0, 1)]
    costs.append(huber(1, ours[2][:, None] - theirs[2]).mean(-1))
    expected = np.mean([np.average(cost, weights=plan) for cost, plan in zip(costs, dense, strict=True)])
    assert hierarchical_distance(a, b, plans).item() == pytest.approx(expected)


def test_no_gradient_flows_through_a_plan(random):
    a, b, rows = latent(random, 3, 3, 3), latent(random, 3, 3, 3), torch.arange(3)
    plan = Plan(rows, rows.flip(0), torch.tensor([0.2, 0.5, 0.9], dtype=torch.float64, requires_grad=True))
    (hierarchical_distance(a, b, dict.fromkeys(LEVELS, plan)) + plan.existence(3).sum()).backward()
    assert plan.mass.grad is None
    assert a.gaussians.grad.any()


def test_composition_pulls_each_route_towards_the_other_held_still(random):
    a, b = latent(random, 2, 3, 7), latent(random, 2, 3, 7)
    held_a, held_b = (Latent(*map(torch.tensor, arrays(state))) for state in (a, b))
    eq_23 = (hierarchical_distance(a, held_b) + hierarchical_distance(b, held_a)) / 2
    tokens, found = [*a.levels().values(), *b.levels().values()], two_way_distance(a, b)
    assert_close(found, eq_23)
    assert_close(torch.autograd.grad(found, tokens), torch.autograd.grad(eq_23, tokens))


def test_the_existence_target_is_the_share_that_escapes_the_dustbin():
    plan = Plan(torch.tensor([0, 0, 1]), torch.tensor([0, 1, 2]), torch.tensor([1, 1, 0.25]))
    assert plan.existence(3).tolist() == [1, 0.25, 0]


def test_the_representation_penalty_is_that_of_d_1_2(random):
    state, terms = latent(random, 6, 9, 30, spread=0.4), []
    for tokens in arrays(state):
        variance = np.mean(np.maximum(0, 0.5 - np.sqrt(tokens.var(0) + 1e-4)) ** 2)
        terms.append(variance + 0.05 * np.sum(np.cov(tokens.T)[~np.eye(5, dtype=bool)] ** 2) / 5)
    assert representation_penalty(state).item() == pytest.approx(np.mean(terms))


def test_the_papers_geometry_loss_is_huber_and_log_cholesky(random):
    offsets, ours, theirs = random.normal(0, 0.07, (20, 3)), covariances(random, 20), covariances(random, 20)

    def coordinates(covars):
        root = np.linalg.cholesky(covars)
        return np.c_[np.log(np.diagonal(root, axis1=1, axis2=2)), root[:, *np.tril_indices(3, -1)]]

    shapes = huber(1, coordinates(ours) - coordinates(theirs)).mean(1)
    found = gaussian_distance(*map(torch.tensor, (offsets, ours, theirs)), preset("paper").loss)
    assert found.numpy() == pytest.approx(huber(0.1, np.linalg.norm(offsets, axis=1)) + 0.25 * shapes)


def test_the_affine_invariant_loss_is_that_of_the_generalised_eigenvalues(random):
    ours, theirs = covariances(random, 20), covariances(random, 20)
    expected = [np.linalg.norm(np.log(eigvalsh(a, b))) for a, b in zip(ours, theirs, strict=True)]
    found = gaussian_distance(*map(torch.tensor, (np.zeros((20, 3)), ours, theirs)), Loss(covariance=2))
    assert found.numpy() == pytest.approx(2 * np.array(expected))


def test_motion_distances_are_eq_41_about_the_centroid_and_d_3_about_the_origin(random):
    a, b, centroids = motions(random, 6), motions(random, 6), random.normal(size=(6, 3))
    arguments = *map(torch.tensor, (a, b, centroids)), torch.ones(6, 1), torch.ones(6, 1)
    twists = np.array([logm(np.linalg.inv(x) @ y).real for x, y in zip(a, b, strict=True)])
    lengths = np.sqrt((twists[:, :3, :3] ** 2).sum((1, 2)) / 2 + (twists[:, :3, 3] ** 2).sum(1))
    loss = Loss(relative=False)
    assert motion_distance(*arguments, loss).numpy() == pytest.approx(lengths)

    slides = [x[:, :3, 3] + centroids - np.einsum("mij,mj->mi", x[:, :3, :3], centroids) for x in (a, b)]
    angles = (Rotation.from_matrix(a[:, :3, :3]).inv() * Rotation.from_matrix(b[:, :3, :3])).magnitude()
    controlled = motion_distance(*arguments, replace(loss, se3_distance="controlled"))
    assert controlled.numpy() == pytest.approx(
        np.hypot(angles, np.linalg.norm(slides[0] - slides[1], axis=1))
    )
