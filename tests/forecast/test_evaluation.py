import numpy as np
import pytest

from gsjepa import InputError, Trajectory, load_model
from gsjepa.forecast.evaluation import evaluate

STEADY = load_model("constant-velocity")


def missed(steps):
    """By constant velocity, under an acceleration of 0.02."""
    return 0.01 * steps * (steps + 1)


def test_errors_under_constant_acceleration_are_the_closed_forms(falling):
    found = evaluate(STEADY, [falling], [(1, 3, 4)], most=3)
    (score,) = found.routes
    assert (score.samples, found.notes) == (3, [])
    expected = dict.fromkeys(("direct", "composed", "constant_velocity", "se3_error"), missed(8))
    zero = (
        "rollout_gap",
        "constant_acceleration",
        "covariance_error",
        "geo_comp_err",
        "se3_disagreement",
        "d_match",
    )
    expected |= dict.fromkeys(zero, 0)
    assert {name: score.metrics[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    assert score.metrics["comp_err"] is None
    segments = np.array([(each.start, each.end, each.own, each.accumulated) for each in score.segments])
    rows = [(0, 1, missed(1), missed(1)), (1, 4, missed(3), missed(4)), (4, 8, missed(4), missed(8))]
    assert segments == pytest.approx(np.array(rows))


def test_a_short_scene_is_scored_on_the_routes_that_fit(falling):
    found = evaluate(STEADY, [falling[:7], falling[:3]])
    assert {score.route: score.samples for score in found.routes} == {(1,): 3, (1, 1): 2}


def test_what_cannot_be_scored_is_noted_or_refused(falling):
    emptied = Trajectory(frame[:0] if time == 5 else frame for time, frame in enumerate(falling[:12]))
    found = evaluate(STEADY, [emptied], [(1,)])
    assert found.routes[0].metrics["direct"] == pytest.approx(missed(1))
    assert found.routes[0].samples < 8 and "Frame 5" in found.notes[0]
    with pytest.raises(InputError, match="too few frames"):
        evaluate(STEADY, [falling], [(30,)])
    with pytest.raises(InputError, match="past the last frame"):
        evaluate(STEADY, [falling], at=[19])
