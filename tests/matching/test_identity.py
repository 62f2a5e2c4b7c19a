from itertools import pairwise

import numpy as np
import pytest
import torch

import gsjepa
from gsjepa.matching.identity import rows_are_identities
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
