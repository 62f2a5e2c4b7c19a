import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from torch.testing import assert_close

import gsjepa
from gsjepa import Gaussians, Trajectory, compare, load_model
from gsjepa.forecast.routes import PRIMARY_ROUTES
from gsjepa.worlds import DEMO_AT, demo
from gsjepa.worlds.mixture import mixed_world
from gsjepa.worlds.table5 import table5


def unlabelled(scene):
    return scene.with_frames(frame.replace(ids=None, groups=None) for frame in scene)


def travel(found):
    return (found.composed.means - found.source.means).norm(dim=1)


def test_it_beats_both_extrapolations_on_held_out_table5_scenes(default):
    found = [
        compare(default, table5(500 + seed).scene[seed % 12 :], 3, PRIMARY_ROUTES[horizon])
        for seed in range(16)
        for horizon in (1, 2, 4, 8)
    ]
    fde = {name: np.mean([each.fde[name] for each in found]) for name in found[0].fde}
    assert max(fde["direct"], fde["composed"]) < min(
        0.2 * fde["constant_velocity"], 0.6 * fde["constant_acceleration"]
    )


def test_it_beats_both_baselines_on_the_tiger(default, data):
    fde = compare(default, gsjepa.open(data / "sequences" / "tiger"), 7, (2, 2)).fde
    assert fde["composed"] < 1.1 * min(fde["static"], fde["constant_velocity"])


@pytest.mark.parametrize("prepare", [lambda scene: scene, unlabelled])
def test_later_frames_change_nothing(default, prepare):
    scene = prepare(table5(3, 4, 60).scene)
    other = prepare(table5(4, 2, 9).scene)
    tampered = scene.with_frames(frame if t <= 10 else other[t] for t, frame in enumerate(scene))
    honest = compare(default, scene, 10, (2, 2, 4))
    for found in (compare(default, each, 10, (2, 2, 4)) for each in (tampered, scene[:11])):
        for route in ("direct", "composed"):
            ours, theirs = getattr(found, route).columns(), getattr(honest, route).columns()
            assert all(torch.equal(ours[name], theirs[name]) for name in theirs)
        assert torch.equal(found.se3_disagreement, honest.se3_disagreement)


@pytest.mark.parametrize("per_group", [6, 900])
@pytest.mark.parametrize(("unit", "mirror"), [(1e-3, 1), (1e4, -1)])
def test_units_axes_origin_and_row_order_do_not_matter(default, per_group, unit, mirror):
    scene = table5(5, 3, per_group).scene[:8]
    order = torch.randperm(3 * per_group, generator=torch.Generator().manual_seed(0))
    matrix, origin = unit * mirror * torch.from_numpy(Rotation.random(rng=1).as_matrix()), 1e6 * unit

    def elsewhere(frame):
        means, covars = frame.means.double() @ matrix.T + origin, matrix @ frame.covars.double() @ matrix.T
        return Gaussians.from_covars(means, covars, ids=frame.ids, groups=9 - frame.groups)[order]

    here, there = (
        compare(default, each, 7, (4, 4)) for each in (scene, scene.with_frames(map(elsewhere, scene)))
    )
    expected = elsewhere(here.composed)
    assert (there.composed.means - expected.means).norm(dim=1).mean() < 2e-3 * unit * travel(here).mean()
    assert (there.composed.covars - expected.covars).abs().mean() < 2e-3 * expected.covars.abs().mean()


@pytest.mark.parametrize("one_group", [False, True])
def test_what_has_been_still_stays_still(default, one_group):
    scene = demo()[: DEMO_AT + 1]
    if one_group:
        scene = scene.with_frames(frame.replace(groups=0 * frame.groups) for frame in scene)
    found = compare(default, scene, DEMO_AT, (4, 4))
    history = gsjepa.Tracker(scene).history(DEMO_AT, 8)
    still = (history[0].means == history[-1].means).all(1)
    assert still.sum() > 500
    assert travel(found)[still].max() == 0 < travel(found)[~still].median()


def test_newborn_and_glitching_rows_of_a_large_scene_are_not_flung(default):
    def spoilt(time, frame):
        means = frame.means.clone()
        means[time:7] = torch.nan
        means[10 + time] += 0.003
        return frame.replace(means=means)

    scene = table5(12, 1, 3000).scene[:16]
    found = compare(default, scene.with_frames(map(spoilt, range(16), scene)), 7, (8,))
    assert found.errors["direct"][:18].max() < 0.15 < travel(found)[:18].min()


def test_a_scene_where_nothing_moves_is_left_alone(default):
    frame = table5(0).scene[0]
    found = compare(default, Trajectory([frame] * 6), 3, (1, 1))
    assert torch.equal(found.composed.means, frame.means)
    assert found.fde["direct"] == found.se3_disagreement.max() == 0


@pytest.mark.parametrize(
    ("groups", "per_group", "at"), [(1, 1, 5), (1, 2, 5), (100, 6, 5), (3, 6, 1), (2, 1500, 5)]
)
def test_any_counts_and_two_frames_are_enough(default, groups, per_group, at):
    found = compare(default, table5(6, groups, per_group).scene, at, (1, 3))
    assert len(found.composed) == groups * per_group
    assert found.se3_disagreement.shape == (groups,)
    assert found.fde["composed"] < 0.75 * found.fde["static"]


@pytest.mark.parametrize("route", [(1,) * 64, (64,), (13, 51)])
def test_a_long_route_stays_plausible(default, route):
    for scene in (table5(7).scene, mixed_world(1), mixed_world(2)):
        found = compare(default, scene, 7, route)
        fastest = max((scene[t + 1].means - scene[t].means).norm(dim=1).max() for t in range(7))
        assert travel(found).max() < 3 * 64 * fastest
        assert (found.composed.scales.amax(1) / found.source.scales.amax(1)).log().abs().max() < np.log(5)


def test_the_composed_route_recurses_on_its_own_output(default):
    scene = table5(8).scene
    first = default.advance(default.encode(scene[:8]), scene[7], 3)
    second = default.advance(first.state, first.gaussians, 5)
    found = compare(default, scene, 7, (3, 5))
    assert torch.equal(found.composed.means, second.gaussians.means)
    assert not torch.equal(found.composed.means, found.direct.means)
    assert not torch.equal(first.latent.groups, second.latent.groups)


def test_without_its_transition_it_predicts_no_motion(monkeypatch):
    model, scene = load_model("default", "cpu"), table5(8).scene
    monkeypatch.setattr(model.network, "advance", lambda state, interval: state)
    assert travel(compare(model, scene, 7, (4, 4))).max() < 1e-6


def test_uneven_times_are_taken_into_account(default):
    scene, kept = table5(9).scene, [0, 1, 2, 3, 5, 6, 7, 9, 10, 11, 12, 13]
    frames = [scene[t] for t in kept]
    timed, untimed = (
        compare(default, Trajectory(frames, times), 7, (4,)).fde["direct"] for times in (kept, None)
    )
    assert timed < 0.3 * untimed


def test_degenerate_and_invalid_rows_do_no_harm(default):
    def spoilt(frame):
        means, quats, scales = frame.means.clone(), frame.quats.clone(), frame.scales.clone()
        means[0], quats[1], scales[2], scales[3, 0], scales[4, 1:] = torch.nan, 0, 0, 0, 1e-12
        return frame.replace(means=means, quats=quats, scales=scales)

    scene = table5(10).scene
    found = compare(default, scene.with_frames(map(spoilt, scene)), 7, (2, 2))
    assert found.composed.valid.tolist() == [False] + [True] * 17
    assert found.fde["composed"] < found.fde["constant_velocity"]


def test_reserved_slots_follow_the_rows_of_the_source(stirred):
    model = stirred(existence=True, slots=2, appearance=True).forecaster("sparks")
    found = compare(model, table5(0).scene, 7, (1, 2))
    assert len(found.composed) == len(found.direct) == 18 + 3 * 2
    assert found.composed.groups[18:].tolist() == [0, 0, 1, 1, 2, 2]
    assert found.composed.active.tolist() == [True] * 18 + [False] * 6


def test_the_order_of_actions_and_the_time_matter_to_a_model_that_takes_them(stirred):
    model, scene = stirred(action_size=2, absolute_time=True).forecaster("acted"), table5(0).scene
    actions = torch.randn(24, 2, generator=torch.Generator().manual_seed(0))
    swapped, later = actions[[*range(7), 8, 7, *range(9, 24)]], torch.cat([actions[:9], -actions[9:]])

    def forecast(actions, start=0):
        return compare(model, Trajectory(scene, start + np.arange(24), actions), 7, (2,)).direct.means

    assert torch.equal(forecast(actions), forecast(later))
    assert not torch.equal(forecast(actions), forecast(swapped))
    assert not torch.equal(forecast(actions), forecast(actions, start=0.3))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("per_group", [6, 2000])
def test_cuda_agrees_with_the_cpu(default, per_group):
    scene = table5(11, 3, per_group).scene
    on_cpu, on_cuda = (
        compare(model, scene, 7, (2, 2, 4)) for model in (default, load_model("default", "cuda"))
    )
    assert_close(on_cuda.composed.means, on_cpu.composed.means, atol=5e-4, rtol=0)
    assert_close(on_cuda.se3_disagreement, on_cpu.se3_disagreement, atol=1e-4, rtol=0)


def test_groups_carry_the_motion_and_not_the_residuals(default):
    """Routes that left every group in place would agree perfectly, and mean nothing."""
    world = table5(13, 4, 200)
    true = world.poses[15] @ np.linalg.inv(world.poses[7])
    found = compare(default, world.scene, 7, (4, 4))
    for motion in (found.direct_motion, found.composed_motion):
        assert np.abs(motion.numpy() - true).max() < 0.1 * np.abs(true - np.eye(4)).max()
