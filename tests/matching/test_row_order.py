from itertools import pairwise

import numpy as np
import pytest
import torch

import gsjepa
from gsjepa.matching.row_order import rows_are_identities
from gsjepa.worlds.densify import Changes, densify, hide


@pytest.mark.parametrize(("name", "expected"), [("tiger", True), ("monkey", False)])
@pytest.mark.parametrize("attributes", [False, True])
def test_real_sequences(data, name, expected, attributes):
    frames = [hide(frame, attributes) for frame in gsjepa.open(data / "sequences" / name)[:4]]
    assert [rows_are_identities(a, b) for a, b in pairwise(frames)] == [expected] * 3


@pytest.mark.parametrize("count", [18, 5000])
@pytest.mark.parametrize("attributes", [False, True])
def test_fast_parts_pass_and_a_shuffle_does_not(cloud, count, attributes):
    a, b = densify(cloud(count), Changes(parts=2, travel=10).without_events())
    ordered = [hide(frame[frame.ids.argsort()], attributes) for frame in (a, b)]
    assert rows_are_identities(*ordered)
    assert not rows_are_identities(hide(a, attributes), hide(b, attributes))


def test_noise_as_large_as_the_spacing_passes(cloud):
    a = hide(cloud(20_000), attributes=True)
    noise = torch.randn(len(a), 3, generator=torch.Generator().manual_seed(0))
    assert rows_are_identities(a, a.replace(means=a.means + 0.02 * noise))


def test_rows_that_slipped_by_one_do_not_pass(cloud):
    a = cloud(5000)
    assert not rows_are_identities(a, a[np.r_[:4800, 4801:5000, 4800]])


def test_match_needs_no_transport_for_rows_that_plainly_kept_their_order(cloud):
    a = cloud(2000)
    b = a.replace(means=a.means + 0.1 * a.means.roll(1, 1) ** 2, scales=1.1 * a.scales)
    assert gsjepa.match(a, b).persistent.tolist() == list(range(2000))
    assert not gsjepa.match(a, b, "ot").edges.persistent.any()
    assert not gsjepa.match(a, b, settings="paper").edges.persistent.any()


def test_match_does_not_trust_the_order_where_rows_were_relocated_or_scattered(cloud):
    a = cloud(2000)
    counts = gsjepa.match(a, a[np.r_[1000, 1:2000]]).events.counts()
    assert (counts["death"], counts["split"]) == (1, 1)
    assert not gsjepa.match(a, a.replace(means=cloud(2000, seed=1).means)).edges.persistent.any()
