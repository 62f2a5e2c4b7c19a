import threading
import weakref

import numpy as np
import pytest
import torch

import gsjepa
from gsjepa.matching import true_lineage
from gsjepa.scene import LazyFrames


@pytest.fixture(scope="module")
def tracked(shuffled):
    return gsjepa.track(shuffled)


def test_ids_survive_and_are_never_reused(truth, tracked):
    _, first, last = np.intersect1d(truth[0].ids, truth[-1].ids, return_indices=True)
    assert (tracked[0].ids[first] == tracked[-1].ids[last]).float().mean() > 0.98
    for index in range(1, len(tracked)):
        ids = tracked[index].ids
        assert len(ids.unique()) == len(ids)
        assert ids[~torch.isin(ids, tracked[index - 1].ids)].min() > tracked[index - 1].ids.max()


def test_recorded_lineage_is_the_true_one(truth, tracked):
    ours, true = true_lineage(tracked[2], tracked[3]), true_lineage(truth[2], truth[3])
    assert (tracked[3].extras["parent_b"] >= 0).any()
    assert (ours != true).nnz < 0.01 * true.nnz


def test_parts_are_found_keep_their_labels_and_are_marked(truth, tracked, agreement):
    labels = [torch.cat([frame.groups for frame in scene[2:]]) for scene in (truth, tracked)]
    assert agreement(*labels) > 0.99
    assert tracked[-1].extras["rigid"].all()
    assert (tracked[-1].extras["still"] == (truth[-1].groups == 0)).float().mean() > 0.99


def test_later_frames_change_nothing(shuffled, tracked):
    for short, full in zip(gsjepa.track(shuffled[:3]), tracked, strict=False):
        assert torch.equal(short.ids, full.ids) and torch.equal(short.groups, full.groups)
        assert all(torch.equal(short.extras[name], values) for name, values in full.extras.items())


def test_given_ids_and_groups_are_kept_also_from_columns(truth):
    given = truth[:3]
    columns = [f.replace(ids=None, groups=None, extras={"n": f.ids, "part": f.groups.float()}) for f in given]
    for scene in (gsjepa.track(given), gsjepa.track(given.with_frames(columns), ids="n", groups="part")):
        assert torch.equal(scene[2].ids, given[2].ids) and torch.equal(scene[2].groups, given[2].groups)
    with pytest.raises(gsjepa.InputError, match="choose from n, part"):
        gsjepa.track(given.with_frames(columns), groups="label")


def test_a_part_that_stops_keeps_its_label_and_is_still(truth):
    a = truth[0].replace(ids=None, groups=None)
    moving = truth[0].groups == 1
    scene = gsjepa.track(
        gsjepa.Trajectory(a.replace(means=a.means + 0.02 * min(t, 2) * moving[:, None]) for t in range(8))
    )
    assert torch.equal(scene[7].groups, moving.long())
    assert not scene[2].extras["still"][moving].any() and scene[7].extras["still"].all()


def test_a_bending_body_is_not_rigid(truth):
    a = truth[0].replace(groups=np.zeros(len(truth[0])))
    scene = gsjepa.track(
        gsjepa.Trajectory(a.replace(means=a.means + 0.02 * t * a.means.roll(1, 1) ** 2) for t in range(3))
    )
    assert not scene[2].extras["rigid"].any()


def test_empty_and_invalid_frames_are_passed_through(shuffled):
    a = shuffled[0][:40]
    lapse = a.replace(means=a.means.index_fill(0, torch.tensor([3]), torch.nan))
    scene = gsjepa.track(gsjepa.Trajectory([a, lapse, a, a[:0], a]))
    assert scene[2].ids.tolist() == list(range(40))
    assert len(scene[3]) == 0 and scene[4].ids.min() == 40


def test_a_tracked_scene_holds_none_of_the_frames_that_it_read(shuffled):
    alive = weakref.WeakSet()

    def read(index):
        alive.add(frame := shuffled[index].replace(colors=shuffled[index].colors.clone()))
        alive.add(frame.colors)
        return frame

    tracked = gsjepa.track(gsjepa.Trajectory(LazyFrames(3, read)))
    assert not alive
    assert torch.equal(tracked[2].colors, shuffled[2].colors) and tracked[2].ids is not None


def test_cancelling_ends_the_work_ahead(shuffled):
    def cancel(task, done, total):
        if done == 1:
            raise KeyboardInterrupt

    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        gsjepa.track(shuffled, progress=cancel)
    assert threading.active_count() == threads


def test_a_slot_that_comes_to_life_joins_its_neighbours_and_makes_no_group(truth):
    a, slots = truth[0].replace(groups=None), torch.arange(len(truth[0])) < 50
    waiting = a.replace(means=a.means + slots[:, None], existence=~slots)
    assert not gsjepa.track([waiting, a])[1].groups.any()


def test_every_group_is_judged_whatever_the_order_of_the_rows():
    rows = np.arange(2 * 8191 + 1)
    means = np.random.default_rng(0).random((len(rows), 3))
    a = gsjepa.Gaussians(means, np.eye(4)[0 * rows], means, ids=rows, groups=rows % 2)
    extras = gsjepa.track([a, a.replace(means=means + 0.1 * (rows % 2)[:, None])])[1].extras
    assert extras["rigid"].all() and extras["still"].tolist() == (rows % 2 == 0).tolist()
