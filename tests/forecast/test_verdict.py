import math

import numpy as np
import pytest

import gsjepa
from gsjepa import Trajectory
from gsjepa.forecast.pictures import psnr
from gsjepa.forecast.saved import compare_saved
from gsjepa.forecast.verdict import contest, verdict


def off_by(scene, direct, composed, history=2):
    """Two frames on, where constant velocity is off by 0.06 in `falling`."""
    true = scene[7]
    frames = (true.replace(means=true.means + true.means.new_tensor([by, 0, 0])) for by in (direct, composed))
    return compare_saved(
        scene[6 - history :], history - 1, *(Trajectory([frame]) for frame in frames), (1, 1)
    )


@pytest.mark.parametrize(
    ("direct", "composed", "words"),
    [
        (0.02, 0.02, "The routes agree. The model is 3.0x better than constant velocity here."),
        (0.01, 0.12, "(a shift of 0.11). The model is 2.0x worse than constant velocity here."),
        (0.06, 0.06, "as good as constant velocity here."),
        (0, 0, "The model is exact, unlike constant velocity, here."),
    ],
)
def test_the_verdict_judges_the_worse_route_as_plainly_either_way(falling, direct, composed, words):
    assert verdict(off_by(falling, direct, composed)).endswith(words)


def test_beating_constant_velocity_does_not_hide_a_loss_to_standing_still(falling):
    frames = list(falling[:6])
    stopping = Trajectory([*frames, frames[5], frames[5].replace(means=frames[5].means + 0.01 / 3**0.5)])
    assert verdict(off_by(stopping, 0.02, 0.02)).endswith("here, but 2.0x worse than standing still.")


def test_nor_does_it_hide_a_loss_to_constant_acceleration(falling):
    words = verdict(off_by(falling, 0.02, 0.02, history=3))
    assert words.endswith("velocity here, but worse than constant acceleration, which is exact.")


def test_no_truth_gives_no_score(falling):
    assert "no truth" in verdict(gsjepa.compare(gsjepa.load_model("static"), falling, 19, (1, 1)))


def test_two_models_are_judged_on_each_count(falling):
    words = contest(("a", "b"), (off_by(falling, 0.04, 0.05), off_by(falling, -0.02, 0.02)))
    assert words == "a is 4.0x more consistent in space. b is 2.5x more accurate."


def test_two_models_tie_in_plain_words(falling):
    near, far = off_by(falling, 0.04, 0.05), off_by(falling, -0.05, 0.05)
    assert contest(("a", "b"), (near, near)) == "Neither model is more consistent or more accurate."
    assert contest(("a", "b"), (near, far)) == "a is 10x more consistent in space. Neither is more accurate."


def test_psnr_has_its_closed_form():
    black = np.zeros((4, 5, 3), np.uint8)
    assert psnr(black, black + 51) == psnr(black + 51, black) == pytest.approx(20 * math.log10(5))
    assert psnr(black, black + 255) == 0 and psnr(black, black) == math.inf


def test_rounding_in_large_units_does_not_hide_a_turn(falling):
    large = Trajectory(frame.replace(means=(1e5 * frame.means).float()) for frame in falling)
    means, groups = large[7].means.double(), large[7].groups
    centre = means[groups == 3].mean(0)
    turned = centre + (means - centre) @ means.new_tensor([[1, 4e-4, 0], [-4e-4, 1, 0], [0, 0, 1]])
    composed = large[7].replace(means=turned.where(groups[:, None] == 3, means + 0.02).float())
    found = compare_saved(large, 5, Trajectory([large[7]]), Trajectory([composed]), (1, 1))
    assert verdict(found).startswith("Routes differ most in group 3 (0.023 degrees).")


def test_a_score_of_the_few_survivors_says_so(falling):
    dying = Trajectory([*falling[:8], falling[8][:7]])
    words = verdict(gsjepa.compare(gsjepa.load_model("static"), dying, 7, (1,)))
    assert words.endswith("Only 35% of the Gaussians are found in the truth and scored.")
