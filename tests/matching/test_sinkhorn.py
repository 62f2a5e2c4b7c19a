import numpy as np
import ot
import pytest
from scipy.optimize import linear_sum_assignment

import gsjepa
from gsjepa.matching.sinkhorn import transport
from gsjepa.worlds.stress import stress_pair


def pot_plan(costs, dustbin, entropy):
    rows, columns = costs.shape
    padded = np.pad(costs, (0, 1), constant_values=dustbin)
    padded[-1, -1] = 0
    masses = np.append(np.ones(rows), columns), np.append(np.ones(columns), rows)
    return ot.sinkhorn(*masses, padded, entropy, numItermax=50_000, stopThr=1e-10, warn=False)[:-1, :-1]


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (12, 9), (40, 55)])
@pytest.mark.parametrize(("dustbin", "entropy"), [(1.2, 0.3), (0.2, 0.08), (0.05, 1.0)])
def test_sparse_transport_agrees_with_pot(shape, dustbin, entropy):
    draw = np.random.default_rng(0)
    costs = np.where(draw.random(shape) < 0.5, 1e3, 3 * draw.random(shape))
    costs[0, 0] = 0.5
    edges = np.nonzero(costs < 1e3)
    mass = transport(*edges, costs[edges], dustbin, entropy, iterations=5000, tolerance=1e-8)
    np.testing.assert_allclose(mass, pot_plan(costs, dustbin, entropy)[edges], atol=1e-4)


def test_a_cold_transport_is_the_best_assignment_and_does_not_underflow():
    costs = np.random.default_rng(1).random((15, 15)) * 50
    edges = np.nonzero(costs >= 0)
    plan = transport(*edges, costs[edges], 12, 1e-3).reshape(costs.shape)
    rows, columns = linear_sum_assignment(costs)
    assert plan[rows, columns].min() > 0.9


def test_the_paper_preset_solves_the_published_problem():
    a, b = stress_pair(seed=3)

    def gaps(first, second):
        return ((first[:, None] - second) ** 2).sum(-1).numpy()

    costs = 2 * gaps(a.means, b.means) + 0.25 * gaps(a.scales.log(), b.scales.log())
    costs += 0.8 * (1 - a.features @ b.features.T).numpy() + 0.8 * (a.groups[:, None] != b.groups).numpy()
    plan = gsjepa.match(a, b, "ot", "paper").plan.toarray()
    np.testing.assert_allclose(plan, pot_plan(costs, 1.2, 0.08), atol=0.02)
