import numpy as np
import pytest
import torch

from gsjepa import Gaussians, Trajectory
from gsjepa.matching import true_lineage
from gsjepa.matching.events import read_events
from gsjepa.worlds.densify import Changes, densify, densify_sequence
from gsjepa.worlds.stress import stress_pair

QUIET = {"position_noise": 0, "attribute_noise": 0}


@pytest.fixture
def capture():
    draw = np.random.default_rng(0)
    return Gaussians(draw.random((2000, 3)), draw.normal(size=(2000, 4)), draw.uniform(0.01, 0.03, (2000, 3)))


def events_between(a, b):
    return read_events(true_lineage(a, b), a.active.numpy(), b.active.numpy())


def test_events_come_at_their_rates_and_keep_their_moments(capture):
    a, b = densify(capture, Changes(0.04, 0.04, 0.02, 0.03, split_factor=2, parts=1, **QUIET))
    events = events_between(a, b)
    assert list(events.counts().values()) == pytest.approx([78, 35, 60, 39], rel=0.3)
    for event in events:
        parents, children = a[list(event.sources)], b[list(event.targets)]
        if event.kind == "split":
            torch.testing.assert_close(children.scales, parents.scales.expand(2, 3) / 2)
        if event.kind == "merge":
            torch.testing.assert_close(children.means[0], parents.means.mean(0))
            torch.testing.assert_close(
                children.covars[0], parents.covars.mean(0) + parents.means.T.cov(correction=0)
            )


def test_a_densified_sequence_keeps_its_own_motion(capture):
    scene = Trajectory(capture.replace(means=capture.means * (1 + 0.1 * t)) for t in range(4))
    last = densify_sequence(scene)[-1]
    old = last[last.ids < len(capture)]
    assert 0 < len(old) < len(last)
    torch.testing.assert_close(old.means, scene[-1].means[old.ids].float())


def test_the_stress_test_has_every_event_and_dropout_hides_only_ids():
    (a, b), (_, hidden) = stress_pair(), stress_pair(dropout=0.5)
    assert (len(a), int(a.active.sum())) == (30, 24)
    assert events_between(a, b).counts() == {"split": 2, "merge": 2, "birth": 2, "death": 2}
    assert torch.equal(b.means, hidden.means) and (hidden.ids < 0).sum() > (b.ids < 0).sum() == 6
    assert (true_lineage(a, b) != true_lineage(a, hidden)).nnz == 0
