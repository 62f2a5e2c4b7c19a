import numpy as np
import pytest
import torch
from torch.testing import assert_close

from gsjepa import InputError, Trajectory, compare, load_model
from gsjepa.model.paper.features import Features
from gsjepa.model.window import Layout
from gsjepa.worlds.foreseeable import pushed_world
from gsjepa.worlds.table5 import paper_world, table5


@pytest.fixture(scope="module")
def paper():
    return load_model("paper", "cpu")


@pytest.fixture
def extended(stirred):
    """Makes a paper model with parts switched on, that takes a scene in any units."""

    def make(**parts):
        network = stirred(architecture="paper", context=4, **parts)
        network.encoder.extremes *= 1e3
        return network.forecaster("extended")

    return make


def test_the_features_are_those_of_d_1_1():
    random = np.random.default_rng(0)
    means, axes = random.normal(size=(6, 4, 3)), random.normal(size=(6, 4, 3, 3))
    layout = Layout(torch.tensor([0, 0, 0, 1, 1, 1]), torch.tensor([0, 0]), 1)
    found = Features.of(layout, torch.tensor(means).float(), torch.tensor(axes).float(), torch.ones(6, 4) > 0)

    now, root = means[:, 0], np.linalg.cholesky(axes @ axes.swapaxes(-1, -2))
    chi = np.dstack([np.log(np.diagonal(root, axis1=2, axis2=3)), root[..., *np.tril_indices(3, -1)]])
    expected = [
        now / 1.5,
        (now - now.reshape(2, 3, 3).mean(1).repeat(3, 0)) / 0.2,
        (chi[:, 0, :3] - np.log(0.07)) / 0.5,
        chi[:, 0, 3:] / 0.05,
        *((means[:, lag] - now) / 0.2 for lag in (1, 2, 3)),
        (now - means[:, 1]) / 0.05,
        (now - 2 * means[:, 1] + means[:, 2]) / 0.01,
        (chi[:, 0] - chi[:, 1]) / 0.05,
    ]
    ours = torch.cat([found.places, found.shapes, found.motion], 1).numpy()
    assert ours == pytest.approx(np.hstack(expected), abs=3e-3, rel=1e-3)


def test_the_shipped_models_forecast_and_composition_brings_their_latents_together(paper):
    ends = {
        model: [compare(model, paper_world(seed), 7, (2, 2, 4)) for seed in range(900, 904)]
        for model in (paper, load_model("paper-endpoint", "cpu"))
    }
    for found in ends.values():
        assert sum(end.fde["direct"] for end in found) < 0.3 * sum(end.fde["static"] for end in found)
    composed, endpoint = (sum(end.latent_distance for end in found) for found in ends.values())
    assert composed < 0.6 * endpoint


def test_the_order_of_rows_does_not_matter_and_broken_rows_keep_their_place(paper):
    scene, order = paper_world(1), np.random.default_rng(0).permutation(19)

    def with_broken_row(frame):
        grown = frame[np.r_[:18, 0]].replace(ids=np.arange(19))
        return grown.replace(means=grown.means.index_fill(0, torch.tensor(18), torch.nan))[order]

    plain = compare(paper, scene, 6, (2, 2)).composed
    mixed = compare(paper, Trajectory(map(with_broken_row, scene)), 6, (2, 2)).composed[order.argsort()]
    assert_close(mixed.means[:18], plain.means)
    assert_close(mixed.covars[:18], plain.covars)
    assert not mixed.valid[18]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda frame: frame.replace(groups=np.arange(18)), "3 motion groups, not 18"),
        (lambda frame: frame.replace(means=frame.means + 50), "farther from the origin"),
        (lambda frame: frame.replace(scales=frame.scales / 50), "larger or smaller"),
        (lambda frame: frame[np.arange(3000) % 18].replace(ids=np.arange(3000)), "not 3,000"),
    ],
)
def test_a_scene_that_it_cannot_take_gets_the_reason_and_the_name_of_default(paper, change, reason):
    with pytest.raises(InputError, match=f"paper cannot forecast this scene.*{reason}.*`default`"):
        compare(paper, Trajectory(map(change, paper_world()[:5])), 3)


def test_it_takes_fewer_groups_and_more_gaussians_than_it_learned_from(paper):
    fde = compare(paper, table5(5, 2, 20).scene, 7, (4, 4)).fde
    assert fde["direct"] < fde["static"] / 2


@pytest.mark.parametrize("diagonal", [True, False])
def test_the_deformation_is_diagonal_or_fully_symmetric(extended, diagonal):
    scene = paper_world()
    round_ones = scene.with_frames(frame.replace(scales=np.full((18, 3), 0.07)) for frame in scene)
    end = compare(extended(diagonal_strain=diagonal), round_ones, 5, (2,))
    rotation = end.direct_motion[end.groups.index, :3, :3].float()
    shear = (rotation.mT @ end.direct.covars @ rotation).triu(1).abs().max()
    assert (shear < 1e-6) == diagonal


def test_actions_count_in_their_order_and_so_does_absolute_time(extended):
    model, scene = extended(action_size=3, absolute_time=True), pushed_world()
    scene = Trajectory(scene, actions=torch.randn(len(scene), 3))
    swapped = scene.actions.clone()
    swapped[5:9] = swapped[5:9].flip(0)
    variants = scene, Trajectory(scene, actions=swapped), Trajectory(scene, scene.times + 0.3, scene.actions)
    plain, *others = (compare(model, each, 5, (4,)).direct.means for each in variants)
    assert all((other - plain).abs().max() > 1e-5 for other in others)


def test_reserved_slots_follow_the_rows_and_are_unborn_at_first(extended):
    end = compare(extended(existence=True, slots=2), paper_world(), 5, (1, 1))
    for gaussians in (end.direct, end.composed):
        assert gaussians.active.tolist() == [True] * 18 + [False] * 6
        assert gaussians.groups[18:].tolist() == [0, 0, 1, 1, 2, 2]
        assert gaussians.ids[18:].tolist() == [-1] * 6
