from itertools import pairwise

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from gsjepa.worlds import DEMO_AT, demo


@pytest.fixture(scope="module")
def frames():
    return list(demo())


def with_ids(frame, ids):
    rows = torch.searchsorted(frame.ids, ids)
    assert frame.ids[rows].equal(ids)
    return frame[rows]


def survivors(a, b):
    return a[torch.isin(a.ids, b.ids)], b[torch.isin(b.ids, a.ids)]


def made_by(kind, before, after):
    new = after[~torch.isin(after.ids, before.ids)]
    parents = (new.extras["parent_a"] >= 0).int() + (new.extras["parent_b"] >= 0)
    return new[parents == ["birth", "split", "merge"].index(kind)]


def test_is_the_same_whatever_the_global_seed_and_order_of_reading(frames):
    torch.manual_seed(123)
    again = demo()[DEMO_AT].columns()
    assert all(values.equal(again[name]) for name, values in frames[DEMO_AT].columns().items())


def test_every_row_is_valid_above_the_floor_with_an_id_of_its_own(frames):
    for frame in frames:
        assert frame.valid.all()
        assert frame.means[:, 1].min() > -0.01
        assert len(frame.ids.unique()) == len(frame)


def test_the_floor_is_still_and_each_toy_turns_visibly_over_a_forecast(frames):
    a, b = survivors(frames[DEMO_AT], frames[DEMO_AT + 8])
    assert a[a.groups == 0].means.equal(b[b.groups == 0].means)
    for group in range(1, 6):
        start, end = (g.means[g.groups == group].numpy() for g in (a, b))
        turn, _ = Rotation.align_vectors(end - end.mean(0), start - start.mean(0))
        assert 10 < np.degrees(turn.magnitude()) < 120


def test_every_step_has_all_four_events_and_parents_are_gone(frames):
    for before, after in pairwise(frames):
        births, splits, merges = (made_by(kind, before, after) for kind in ("birth", "split", "merge"))
        parents = torch.cat([splits.extras["parent_a"], *merges.extras.values()]).unique()
        gone = before.ids[~torch.isin(before.ids, after.ids)]
        assert len(births) and len(splits) and len(merges)
        assert set(parents.tolist()) < set(gone.tolist())


def test_children_are_smaller_and_inside_their_parent_and_merges_keep_moments(frames):
    for before, after in pairwise(frames):
        children, merged = made_by("split", before, after), made_by("merge", before, after)
        parent = with_ids(before, children.extras["parent_a"])
        assert torch.allclose(children.scales * 1.6, parent.scales, rtol=0.2)
        gaps = (children.means[::2] - children.means[1::2]).norm(dim=1)
        assert (gaps / 2 < 1.5 * parent.scales[::2].amax(1)).all()

        # The top is rigid, so its motion over the step is known exactly.
        start, end = (
            g.means[g.groups == merged.groups[0]].double().numpy() for g in survivors(before, after)
        )
        turn = Rotation.align_vectors(end - end.mean(0), start - start.mean(0))[0].as_matrix()
        a, b = (with_ids(before, ids) for ids in merged.extras.values())
        mean = (a.means + b.means).double().numpy() / 2
        spread = np.stack([np.cov(pair, bias=True) for pair in np.stack([a.means, b.means], -1)])
        covars = (a.covars + b.covars).numpy() / 2 + spread
        np.testing.assert_allclose(merged.means, (mean - start.mean(0)) @ turn.T + end.mean(0), atol=1e-5)
        np.testing.assert_allclose(merged.covars, turn @ covars @ turn.T, atol=1e-7)
