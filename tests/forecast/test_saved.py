import json

import numpy as np
import pytest
from typer.testing import CliRunner

import gsjepa
from gsjepa import InputError, Trajectory
from gsjepa.cli.app import app
from gsjepa.forecast.saved import compare_saved
from gsjepa.forecast.verdict import verdict


def shifted(frames, by):
    return Trajectory(
        [frame.replace(means=frame.means + frame.means.new_tensor([by, 0, 0])) for frame in frames]
    )


@pytest.mark.parametrize(
    ("frames", "horizons"), [([9], [4]), ([6, 9], [1, 4]), (range(6, 12), [1, 4]), (range(20), [1, 4])]
)
def test_a_file_holds_the_end_the_cuts_the_next_frames_or_the_whole_scene(falling, frames, horizons):
    true = [falling[frame] for frame in frames]
    found = compare_saved(falling, 5, shifted(true, 0.01), shifted(true, 0.04), (1, 3))
    assert [step.horizon for step in found.steps] == horizons
    for step in found.steps:
        assert (step.fde["direct"], step.fde["composed"]) == pytest.approx((0.01, 0.04))
        np.testing.assert_allclose(step.se3_shift, 0.03)


def test_frames_that_do_not_fit_the_route_are_refused(falling):
    with pytest.raises(InputError, match="3 frames, which does not fit the route 2\\+2"):
        compare_saved(falling, 5, falling[6:9], partition=(2, 2))


def test_shuffled_missing_and_extra_rows_are_scored_and_each_drawn_once(falling):
    rows = np.r_[np.random.default_rng(1).permutation(20)[:17], 0]
    saved = shifted([falling[7][rows]], 0.01)[0]
    saved.ids[-1], saved.means[-1] = 99, 50  # a newborn
    found = compare_saved(falling, 5, composed=Trajectory([saved]), partition=(2,))
    drawn = found.composed.means[found.composed.active]
    assert sorted(drawn.tolist()) == sorted(saved.means.tolist()) and found.routes == ("composed",)
    np.testing.assert_allclose(found.errors["composed"][rows[:17]], 0.01)
    assert "lacks 3 Gaussians" in found.remarks[0]


def test_the_command_takes_saved_forecasts(falling, tmp_path):
    gsjepa.save(falling, scene := tmp_path / "scene.gstraj")
    gsjepa.save(shifted(falling[6:8], 0.01), direct := tmp_path / "direct.gstraj")
    arguments = ["compare", str(scene), "--direct", str(direct)]
    report = json.loads(CliRunner().invoke(app, [*arguments, "--at", "5", "--json"]).stdout)
    assert report["partition"] == [1, 1] and report["route_distance"] is report["fde"]["composed"] is None
    assert report["fde"]["direct"] == pytest.approx(0.01, rel=1e-3)
    assert "6.0x better than constant velocity" in CliRunner().invoke(app, [*arguments, "--at", "5"]).stdout
    assert "--at" in str(CliRunner().invoke(app, arguments).exception)


def test_saved_times_give_the_route_and_a_guess_is_announced(falling):
    cuts = [falling[frame] for frame in (7, 9, 13)]
    timed = compare_saved(falling, 5, composed=Trajectory(cuts, [falling.times[t] for t in (7, 9, 13)]))
    assert (timed.partition, timed.fde["composed"], timed.remarks) == ((2, 2, 4), 0, ())
    seconds = Trajectory(falling[:10], np.arange(10) / 30)
    assert compare_saved(seconds, 5, Trajectory(cuts, np.array([7, 9, 13]) / 30)).partition == (2, 2, 4)
    assert "frames 6 to 8" in compare_saved(falling, 5, composed=Trajectory(cuts)).remarks[0]


@pytest.mark.parametrize("frames", [range(5, 10), range(2, 10), [5, 6, 9], [5, 9]])
def test_a_rollout_saved_with_its_context_is_not_scored_late(falling, frames):
    found = compare_saved(falling, 5, Trajectory(falling[frame] for frame in frames), partition=(1, 3))
    assert found.fde["direct"] == 0 and "is the context frame" in found.remarks[0]
    assert "routes" not in verdict(found)


def test_a_saved_forecast_that_nothing_moves_keeps_its_first_frame(falling):
    found = compare_saved(falling, 5, Trajectory([falling[5]] * 4), partition=(1, 3))
    assert found.fde["direct"] == pytest.approx(found.fde["static"]) and not found.remarks
