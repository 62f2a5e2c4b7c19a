from itertools import pairwise
from pkgutil import resolve_name

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from gsjepa.worlds.catalogue import WORLDS
from gsjepa.worlds.curves import KINDS
from gsjepa.worlds.foreseeable import pushed_world, sparking_world
from gsjepa.worlds.mixture import mixed_world


@pytest.mark.parametrize("name", WORLDS)
def test_a_seed_decides_a_world(name):
    make = resolve_name(WORLDS[name])
    first, again, other = (make(np.random.default_rng(seed))[5].means for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("tempo", [0.04, 1.2])
def test_every_curve_is_finite_and_moves(kind, tempo):
    steps = kind(np.random.default_rng(0), 31, 5, tempo)
    assert steps.shape == (31, 5, 3)
    assert 0 < np.abs(steps).max() < np.inf


def test_mixed_worlds_have_only_valid_rows():
    assert all(mixed_world(seed)[-1].valid.all() for seed in range(40))


def test_an_action_accelerates_the_pushed_body_on_the_next_step():
    scene = pushed_world(3)
    steps = torch.stack([frame.means for frame in scene]).diff(dim=0)
    assert_close(steps[1:, 0] - 0.9 * steps[:-1, 0], 0.01 * scene.actions[1:-1].float(), atol=1e-5, rtol=0)
    assert steps[:, -1].std(0).max() < 1e-6


def test_a_spark_is_born_when_its_ember_goes_out():
    frames = list(sparking_world(0))
    births = 0
    for before, after in pairwise(frames):
        born = after.groups[~torch.isin(after.ids, before.ids)]
        went_out = after.groups[:18][after.opacities[:18] < before.opacities[:18]]
        assert born.tolist() == went_out.tolist()
        births += len(born)
    assert births >= 3
