import weakref

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

import gsjepa
from gsjepa.matching import score, true_lineage
from gsjepa.scene import LazyFrames


@pytest.mark.parametrize("with_ids", [False, True])
def test_history_is_in_the_rows_of_its_last_frame(truth, shuffled, agreement, with_ids):
    history = gsjepa.Tracker(truth if with_ids else shuffled).history(5, 4)
    assert history.times.tolist() == [2, 3, 4, 5]
    _, now, then = np.intersect1d(truth[5].ids, truth[2].ids, return_indices=True)
    expected = torch.full_like(truth[5].means, torch.nan)
    expected[now] = truth[2].means[then]
    right = torch.isclose(history[0].means, expected, equal_nan=True).all(1).float().mean()
    assert right == 1 if with_ids else right > 0.98
    assert agreement(history[0].groups, truth[5].groups) > 0.97


def test_history_reads_only_the_recent_past_and_its_groups_ignore_its_length(shuffled):
    read = set()
    scene = gsjepa.Trajectory(LazyFrames(300, lambda index: read.add(index) or shuffled[index - 285]))
    short = gsjepa.Tracker(scene).history(290, 2)
    assert read == set(range(286, 291))
    assert torch.equal(short[-1].groups, gsjepa.Tracker(scene).history(290, 6)[-1].groups)


def test_history_stops_at_a_frame_that_cannot_be_matched(shuffled):
    noise = torch.rand(len(shuffled[0]), 3, generator=torch.Generator().manual_seed(0))
    stranger = shuffled[0].replace(means=noise, colors=noise.flip(0), scales=0.02 * noise.roll(1, 0))
    tracker = gsjepa.Tracker(gsjepa.Trajectory([stranger, shuffled[1], shuffled[2], stranger]))
    assert tracker.history(2, 8).times.tolist() == [1, 2]
    assert tracker.match(2, 3) is None


def test_a_match_over_several_steps_follows_the_lineage(truth, shuffled):
    steps = [true_lineage(truth[index], truth[index + 1]) for index in range(3)]
    found = gsjepa.Tracker(shuffled).match(0, 3)
    assert score(found, (steps[0] @ steps[1] @ steps[2]).sign()).lineage_mass > 0.99
    assert found.unmatched_source.mean() < 0.08


def test_groups_of_a_bending_body_ignore_units_axes_origin_and_order(data):
    tiger = gsjepa.open(data / "sequences/tiger")[:10]
    turn = torch.from_numpy(Rotation.random(random_state=0).as_matrix()).float()
    order = np.random.default_rng(0).permutation(len(tiger[0]))
    moved = tiger.with_frames(frame.replace(means=1000 * frame.means @ turn + 4000)[order] for frame in tiger)
    groups, again = (gsjepa.Tracker(scene).history(9, 2)[-1].groups for scene in (tiger, moved))
    assert 3 <= len(groups.unique()) <= 12
    assert (groups[order] == again).float().mean() > 0.998


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_still_scene_is_one_group(shuffled, noise):
    a, draw = shuffled[0], torch.Generator().manual_seed(0)
    frames = [a.replace(means=a.means + noise * torch.randn(len(a), 3, generator=draw)) for _ in range(3)]
    assert not gsjepa.Tracker(gsjepa.Trajectory(frames)).history(2, 3)[-1].groups.any()


def test_compare_scores_a_shuffled_sequence_through_the_plan(shuffled):
    errors = gsjepa.compare(gsjepa.load_model("constant-velocity"), shuffled, at=4, partition=(1, 1)).fde
    assert errors["direct"] < 0.3 * errors["static"]


def test_the_tracker_remembers_matches_without_holding_their_frames(shuffled):
    alive, reads = weakref.WeakSet(), []

    def read(index):
        reads.append(index)
        alive.add(frame := shuffled[index].replace())
        return frame

    tracker = gsjepa.Tracker(gsjepa.Trajectory(LazyFrames(4, read)))
    plan = tracker.match(0, 3).plan
    assert not alive
    reads.clear()
    assert (tracker.match(0, 3).plan != plan).nnz == 0 and reads == [0, 3]
