import pytest
import torch
from hypothesis import given, settings
from hypothesis.strategies import integers, lists

import gsjepa
from gsjepa.forecast.rollout import Forecast
from gsjepa.forecast.route_sets import alternatives, stretched, toggled
from gsjepa.forecast.sweeps import over_routes, over_sequence
from gsjepa.scene.trajectory import LazyFrames


class Creeping:
    """Each call shifts group 7 by 0.1, however long its step."""

    context, calls = 2, 0

    def encode(self, history):
        return None

    def advance(self, state, source, steps):
        self.calls += 1
        shift = (source.groups == 7)[:, None] * source.means.new_tensor([0.1, 0, 0])
        return gsjepa.Step(state, source.replace(means=source.means + shift))


def test_reuse_changes_no_result(falling):
    model = gsjepa.load_model()
    forecast = Forecast(model, falling, 7)
    for route in ((4, 4), (4, 2, 2), (8,), (2, 2, 4), (4, 4)):
        fresh = gsjepa.compare(model, falling, 7, route)
        pairs = [
            (forecast.to_end(route), fresh),
            *zip(forecast.along(route).steps, fresh.steps, strict=True),
        ]
        for ours, theirs in pairs:
            assert ours.fde == theirs.fde and torch.equal(ours.se3_disagreement, theirs.se3_disagreement)


def test_only_new_steps_are_computed(falling):
    forecast = Forecast(model := Creeping(), falling, 7)
    assert [(forecast.to_end(route), model.calls)[1] for route in ((2, 2, 4), (2, 2, 2, 2), (2, 2, 4))] == [
        4,
        6,
        6,
    ]


def test_sweeps_find_the_group_on_every_route_and_frame(falling):
    samples = over_routes(Forecast(Creeping(), falling, 7), [(4, 4), (2, 2, 4)])
    assert [sample.worst for sample in samples] == [(7, pytest.approx(0.1)), (7, pytest.approx(0.2))]
    samples = over_sequence(Creeping(), falling[:5], (1, 1))
    assert {sample.at: sample.by_group[7] for sample in samples} == pytest.approx(
        dict.fromkeys(range(1, 5), 0.1)
    )


def test_a_sweep_agrees_with_compare_and_reads_no_truth(falling):
    model, read = gsjepa.load_model(), set()
    watched = falling.with_frames(LazyFrames(len(falling), lambda at: read.add(at) or falling[at]))
    (sample,) = over_routes(Forecast(model, watched, 7), [(2, 2, 4)])
    assert torch.equal(sample.se3_disagreement, gsjepa.compare(model, falling, 7, (2, 2, 4)).se3_disagreement)
    assert max(read) == 7


@settings(derandomize=True, max_examples=60, deadline=None)
@given(lists(integers(1, 9), min_size=1, max_size=6).map(tuple), integers(1, 60))
def test_edits_keep_a_route_whole(route, frames):
    assert toggled(toggled(route, frames), frames) == route == stretched(route, sum(route))
    for edited, horizon in (
        (stretched(route, frames), frames),
        *((it, sum(route)) for it in alternatives(route)),
    ):
        assert sum(edited) == horizon and min(edited) >= 1
