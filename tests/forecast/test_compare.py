import json

import numpy as np
import pytest
import torch
from scipy.linalg import logm
from scipy.spatial.transform import Rotation
from torch.testing import assert_close

from gsjepa import Gaussians, InputError, Step, Trajectory, compare, load_model
from gsjepa.forecast.summary import summary
from gsjepa.scene import LazyFrames

STEADY = load_model("constant-velocity")


class Still:
    context = 2

    def encode(self, history):
        self.history = history

    def advance(self, state, source, steps):
        return Step(state, source)


class Faulty(Still):
    """Each call turns and shifts group 7 by the same amount, however long its step."""

    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = Rotation.from_rotvec([0.1, -0.2, 0.05]).as_matrix(), [0.3, 0, 0.1]

    def __init__(self, states_motion):
        self.states_motion = states_motion

    def advance(self, state, source, steps):
        moved = source.means.numpy() @ self.motion[:3, :3].T + self.motion[:3, 3]
        means = np.where(source.groups.numpy()[:, None] == 7, moved, source.means.numpy())
        return Step(
            state,
            source.replace(means=means),
            np.stack([np.eye(4), self.motion]) if self.states_motion else None,
        )


def test_baselines_err_as_the_closed_form_says(falling):
    found = compare(STEADY, falling, 5, (2, 2, 4))
    assert [step.horizon for step in found.steps] == [2, 4, 8]
    for step in found.steps:
        missed = 0.02 * step.horizon * (step.horizon + 1) / 2
        assert step.fde["direct"] == pytest.approx(missed)
        assert step.fde["composed"] == pytest.approx(missed)
        assert step.fde["constant_velocity"] == pytest.approx(missed)
        assert step.fde["constant_acceleration"] == pytest.approx(0, abs=1e-9)
        assert step.fde["static"] == pytest.approx(
            (falling[step.frame].means - falling[5].means).norm(dim=1).mean()
        )


def test_constant_acceleration_composes(falling):
    found = compare(load_model("constant-acceleration"), falling, 5, (1, 3, 4))
    assert_close(found.composed.means, falling[13].means)
    assert found.se3_disagreement.max() < 1e-9


@pytest.mark.parametrize("states_motion", [True, False])
def test_disagreement_is_the_twist_about_the_centroid(falling, states_motion):
    found = compare(Faulty(states_motion), falling, 5, (2, 2, 4))
    pivot = np.eye(4)
    pivot[:3, 3] = falling[5].means[:10].mean(0)
    twist = logm(np.linalg.inv(pivot) @ Faulty.motion @ Faulty.motion @ pivot)
    angle = np.linalg.norm(twist[:3, :3]) / np.sqrt(2)
    assert found.group_labels.tolist() == [3, 7]
    assert found.se3_disagreement.tolist() == pytest.approx(
        [0, np.hypot(angle, np.linalg.norm(twist[:3, 3]))], abs=1e-6
    )
    assert found.se3_angle.tolist() == pytest.approx([0, angle], abs=1e-6)
    assert found.se3_shift[1] == pytest.approx(
        (found.direct.means - found.composed.means)[:10].mean(0).norm()
    )


def test_a_route_past_the_end_has_no_truth(falling):
    found = compare(STEADY, falling, 16, (2, 4))
    assert (found.truth, found.truth_match, found.fde) == (None, None, None)
    assert found.steps[0].fde["static"] > 0
    assert json.loads(json.dumps(summary(found), allow_nan=False))["fde"] is None


def test_a_broken_later_frame_costs_only_the_score(falling):
    def load(frame):
        if frame > 5:
            raise InputError("frame_6.ply is cut short")
        return falling[frame]

    found = compare(STEADY, falling.with_frames(LazyFrames(20, load)), 5, (2, 2))
    assert found.fde is None and "cut short" in found.note
    assert torch.equal(found.direct.means, compare(STEADY, falling, 5, (2, 2)).direct.means)


def test_truth_is_scored_through_its_ids(falling):
    shuffled = falling.with_frames(
        frame[np.random.default_rng(t).permutation(20)] for t, frame in enumerate(falling)
    )
    assert compare(STEADY, shuffled, 5, (4,)).fde == pytest.approx(compare(STEADY, falling, 5, (4,)).fde)


def test_rows_with_nan_keep_their_place_and_are_not_scored(falling):
    def spoilt(frame):
        means = frame.means.clone()
        means[2] = torch.nan
        return frame.replace(means=means)

    found = compare(STEADY, falling.with_frames(map(spoilt, falling)), 5, (4,))
    assert found.direct.valid.tolist() == [row != 2 for row in range(20)]
    assert found.group_sizes.tolist() == [10, 9]
    assert found.fde["direct"] == pytest.approx(0.2)
    assert found.group_fde["direct"].tolist() == pytest.approx([0.2, 0.2])


def test_a_newborn_is_forecast_with_its_group(falling):
    scene = falling.with_frames(frame[1:] if t < 5 else frame for t, frame in enumerate(falling))
    assert_close(compare(STEADY, scene, 5, (4,)).direct.means, compare(STEADY, falling, 5, (4,)).direct.means)


def test_a_model_sees_its_context_and_nothing_later(falling):
    model = Still()
    compare(model, Trajectory(falling, times=np.arange(20) / 10), 5, (1,))
    assert model.history.times.tolist() == [0.4, 0.5]
    assert torch.equal(model.history[-1].means, falling[5].means)


def test_actions_are_sliced_in_order_along_the_route(falling):
    heard = []

    class Acted(Still):
        def advance(self, state, source, steps, actions=None):
            heard.append(actions if actions is None else actions[:, 0].tolist())
            return Step(state, source)

    acted = Trajectory(falling, actions=np.arange(19.0)[:, None])
    compare(Acted(), acted, 16, (1, 3))
    compare(Acted(), falling, 16, (1,))
    assert heard == [[16], [17, 18, 0], [16, 17, 18, 0], None]
    assert compare(Still(), acted, 5, (2,)).fde["direct"] > 0


@pytest.mark.parametrize(
    ("at", "partition", "cause"),
    [
        (20, (1,), "no frame 20"),
        (-1, (1,), "no frame -1"),
        (0, (1,), "too little history"),
        (5, (2, 0), "step of 0"),
        (5, (-1, 3), "step of -1"),
        (5, (), "empty"),
        (5, (1.5,), "whole steps"),
        (5, (10**9,), "limit"),
    ],
)
def test_bad_requests_name_their_cause(falling, at, partition, cause):
    with pytest.raises(InputError, match=cause):
        compare(STEADY, falling, at, partition)


def test_an_empty_context_frame_is_refused():
    empty = Gaussians(np.zeros((0, 3)), np.zeros((0, 4)), np.zeros((0, 3)))
    with pytest.raises(InputError, match="no usable Gaussians"):
        compare(STEADY, Trajectory([empty] * 4), 2, (1,))


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda source: Step(None, source.replace(means=source.means * torch.nan)), "NaN"),
        (lambda source: Step(None, source[:5]), "keep the source's rows"),
        (lambda source: Step(None, source, motion=np.eye(4)), "4x4 for each"),
        (lambda source: source, "must return gsjepa.Step"),
    ],
)
def test_a_model_that_misbehaves_is_named(falling, step, cause):
    class Mine(Still):
        def advance(self, state, source, steps):
            return step(source)

    with pytest.raises(InputError, match=f"Mine.*{cause}"):
        compare(Mine(), falling, 5, (2,))


@pytest.mark.filterwarnings("error")
def test_a_list_of_frames_straight_from_a_trainer_will_do(falling):
    frames = [frame.replace(means=frame.means.clone().requires_grad_()) for frame in falling]
    found = compare(load_model(), frames, 5, (2, 2))
    assert summary(found)["fde"] == compare(load_model(), falling, 5, (2, 2)).fde
    with pytest.raises(InputError, match=r"gsjepa\.open\('frames/'\)"):
        compare(STEADY, "frames/", 5, (2,))


def test_groups_are_found_in_doubles_far_from_the_origin(falling):
    far = [
        frame.replace(means=1000 * frame.means + torch.tensor([4e8, 5e9, 0]), groups=None)
        for frame in falling
    ]
    groups = compare(STEADY, far, 5, (2,)).source.groups
    assert len(groups[:10].unique()) == len(groups[10:].unique()) == 1
    assert groups[0] != groups[10]


def test_a_scene_in_the_place_of_the_model_is_explained(falling):
    with pytest.raises(InputError, match=r"is not a model.*before the scene"):
        compare(falling, load_model("static"), 7)


@pytest.mark.parametrize("dropped", [8, 7, 6])
def test_baselines_know_that_a_frame_was_dropped(falling, dropped):
    kept = [frame for frame in range(20) if frame != dropped]
    scene = Trajectory([falling[frame] for frame in kept], times=np.array(kept) / 30)
    found = compare(STEADY, scene, 8, (1, 3))
    # The last step's slope is the velocity of half its length ago.
    error = 0.01 * 4 * (4 + kept[8] - kept[7])
    assert (found.fde["composed"], found.fde["constant_velocity"]) == pytest.approx((error, error))
    assert found.fde["constant_acceleration"] == pytest.approx(0, abs=1e-9)


class Careless:
    """Constant velocity, which overwrites everything that it is given."""

    context = 2

    def encode(self, history):
        return {"velocity": [history[0].means.neg_().add_(history[1].means).numpy()]}

    def advance(self, state, source, steps):
        (velocity,) = state["velocity"]
        later = {"velocity": [velocity.copy()]}
        velocity *= steps
        source.means.numpy()[:] += velocity
        return Step(later, source)


def test_a_model_that_writes_in_place_spoils_nothing(falling):
    before, expected = [frame.means.clone() for frame in falling], compare(STEADY, falling, 7, (2, 2, 4))
    found = compare(Careless(), falling, 7, (2, 2, 4))
    assert [step.fde for step in found.steps] == [pytest.approx(step.fde) for step in expected.steps]
    assert_close([frame.means for frame in falling], before)
