from dataclasses import replace

import numpy as np
import pytest
import torch

import gsjepa
from gsjepa.matching import PRESETS, TERMS, Event, Settings, Weights, score, true_lineage
from gsjepa.worlds.densify import Changes, crop, densify, hide
from gsjepa.worlds.stress import stress_pair


@pytest.fixture(scope="module")
def pair(cloud):
    return densify(cloud(3000), Changes(parts=3))


@pytest.fixture(scope="module")
def found(pair):
    return gsjepa.match(*map(hide, pair))


def check_against_lineage(a, b):
    scores = score(gsjepa.match(hide(a), hide(b)), true_lineage(a, b))
    assert scores.lineage_mass > 0.99
    assert min(scores.f1.values()) > 0.88, scores.f1


@pytest.mark.parametrize("seed", range(4))
def test_finds_the_lineage_at_any_rates_noise_and_units(cloud, seed):
    check_against_lineage(*densify(cloud(4000, seed), Changes.random(seed), seed=seed))


def test_finds_the_lineage_in_a_real_capture(data):
    check_against_lineage(*densify(crop(gsjepa.open(data / "captures/plant.splat")[0], 8000), Changes()))


def test_positions_alone_follow_moving_parts(pair):
    bare = gsjepa.match(*(hide(frame, attributes=True) for frame in pair))
    assert score(bare, true_lineage(*pair)).lineage_mass > 0.97


def test_events_carry_whole_mass_and_leave_none_for_the_dustbin(found):
    assert all(found.events.counts().values())
    for event in found.events:
        sources, targets = list(event.sources), list(event.targets)
        assert 0.5 <= event.confidence <= 1
        if event.kind in ("split", "merge"):
            assert (found.plan[sources][:, targets].toarray() == 1).all()
            assert not found.unmatched_source[sources].any() and not found.unmatched_target[targets].any()
        else:
            assert found.unmatched_source[sources].sum() + found.unmatched_target[targets].sum() >= 0.5


def test_the_result_does_not_depend_on_the_threads(pair, found):
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        again = gsjepa.match(*map(hide, pair))
    finally:
        torch.set_num_threads(threads)
    assert (again.plan != found.plan).nnz == 0


def test_valid_ids_come_first_and_doubtful_ones_fall_through(cloud):
    a = cloud(200).replace(ids=np.arange(200) + 10**12)
    ids = a.ids.clone()
    ids[[0, 1]], ids[2], ids[3] = ids[[1, 0]], -1, ids[4]
    hybrid = gsjepa.match(a, a.replace(ids=ids))
    assert hybrid.successors[:6].tolist() == [1, 0, 2, 3, 4, 5]
    assert hybrid.persistent[:6].tolist() == [1, 0, -1, -1, -1, 5]
    assert torch.equal(hybrid.edges.costs.isnan().all(1), hybrid.edges.persistent)
    assert gsjepa.match(a, a.replace(ids=ids), "ot").successors.tolist() == list(range(200))


def test_index_pairs_rows_by_number(cloud):
    found = gsjepa.match(cloud(3), cloud(2, seed=1), "index")
    assert found.plan.toarray().tolist() == [[1, 0], [0, 1], [0, 0]]
    assert list(found.events) == [Event("death", (2,), (), 1.0)]


def test_features_tell_apart_rows_that_nothing_else_does(cloud):
    twins = hide(cloud(100), True)[np.arange(100).repeat(2)].replace(features=torch.eye(2).repeat(100, 1))
    order = np.random.default_rng(0).permutation(200)
    assert gsjepa.match(twins[order], twins).successors.tolist() == order.tolist()


def test_a_weight_scales_its_term(pair):
    edges = gsjepa.match(*map(hide, pair), settings=Settings(weights=Weights(color=0))).edges
    assert not edges.costs[:, TERMS.index("color")].any()
    assert edges.costs[:, TERMS.index("covariance")].median() < 0


def test_groups_correspond_hard_where_labels_persist_and_soft_where_they_do_not(cloud):
    a = cloud(300).replace(groups=np.arange(300) % 3 * 5)
    assert (gsjepa.match(a, a).group_plan.toarray() == np.eye(3)).all()
    renamed = gsjepa.match(a, a.replace(groups=np.where(a.groups == 0, 8, 7)))
    assert renamed.source_labels.tolist() == [0, 5, 10] and renamed.target_labels.tolist() == [7, 8]
    np.testing.assert_allclose(renamed.group_plan.toarray(), [[0, 1], [0.5, 0], [0.5, 0]], atol=0.01)


@pytest.mark.parametrize("method", ["hybrid", "ot"])
def test_births_fill_reserved_slots_and_unused_slots_do_not_die(method):
    a, b = stress_pair("birth", 0.1)
    events = gsjepa.match(a, b, method).events
    assert [(event.kind, event.sources) for event in events] == [("birth", (int(i),)) for i in b.ids[24:]]


def test_invalid_rows_keep_their_place_and_have_no_mass(cloud):
    a = cloud(50)
    broken = a.replace(means=a.means.index_fill(0, torch.tensor([7]), torch.nan))
    found = gsjepa.match(broken, a)
    assert found.successors.tolist() == [-1 if row == 7 else row for row in range(50)]
    assert found.unmatched_source[7] == 0
    assert [event.targets for event in found.events] == [(7,)]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("counts", [(0, 0), (0, 4), (4, 0)])
def test_an_empty_side_is_all_dustbin(cloud, counts, preset):
    found = gsjepa.match(*map(cloud, counts), settings=preset)
    assert found.plan.shape == counts and len(found.events) == sum(counts) and found.group_plan.nnz == 0
    assert found.unmatched_source.sum() + found.unmatched_target.sum() == sum(counts)


def test_one_gaussian_matches_only_nearby(cloud):
    one = cloud(1)
    assert gsjepa.match(one, one.replace(means=one.means + 0.01)).plan.sum() > 0.99
    assert gsjepa.match(one, one.replace(means=one.means + 1000)).plan.sum() < 0.01


@pytest.mark.parametrize("attributes", [False, True])
def test_rows_in_one_spot_all_live_on(cloud, attributes):
    piled = hide(cloud(300), attributes).replace(means=torch.ones(300, 3))
    found = gsjepa.match(piled, piled[np.arange(300)[::-1]])
    assert found.unmatched_source.mean() < 0.01
    assert len(found.successors.unique()) > 0.95 * 300


@pytest.mark.parametrize("attributes", [False, True])
def test_unrelated_scenes_are_mostly_dustbin(cloud, attributes):
    found = gsjepa.match(hide(cloud(1000, 1), attributes), hide(cloud(1000, 2), attributes))
    assert found.unmatched_source.mean() > 0.9


def test_progress_can_cancel(pair):
    def cancel(task, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gsjepa.match(*map(hide, pair), progress=cancel)


def test_bad_input_names_the_remedy(pair):
    for work, remedy in [
        (lambda: gsjepa.match(*pair, "best"), "choose from hybrid"),
        (lambda: gsjepa.match(*pair, settings="fast"), "choose from default"),
        (lambda: gsjepa.match(pair, pair), "choose one"),
        (lambda: replace(Settings(), entropy=0), "at least"),
    ]:
        with pytest.raises(gsjepa.InputError, match=remedy):
            work()
