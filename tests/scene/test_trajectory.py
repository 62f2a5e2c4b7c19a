import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsjepa import Gaussians, InputError, Trajectory
from gsjepa.scene import LazyFrames


def frame(count):
    return Gaussians(np.zeros((count, 3)), np.ones((count, 4)), np.ones((count, 3)))


FRAMES = [frame(count) for count in range(7)]


@given(st.slices(9), st.slices(9))
def test_slices_choose_frames_as_a_list_does(first, second):
    assert list(Trajectory(FRAMES)[first][second]) == FRAMES[first][second]


def test_a_slice_keeps_absolute_times_its_name_and_its_up_axis():
    part = Trajectory(FRAMES, np.arange(7) / 4, name="walk", up="+z")[2::2]
    assert (part.times.tolist(), part.name, part.up) == ([0.5, 1, 1.5], "walk", "+z")
    assert Trajectory(FRAMES)[3:5].times.tolist() == [3, 4]


@pytest.mark.parametrize("rows", [6, 7])
def test_actions_follow_a_slice_unless_it_skips_frames(rows):
    scene = Trajectory(FRAMES, actions=np.arange(rows)[:, None])
    assert scene[4:].actions.flatten().tolist() == list(range(4, rows))
    assert scene[::2].actions is None


def test_lazy_frames_are_loaded_only_when_asked_for():
    asked = []
    scene = Trajectory(LazyFrames(1000, lambda index: asked.append(index) or frame(index)))
    assert len(scene[100:200][::5][-1]) == 195
    assert asked == [195]


def test_with_frames_keeps_the_moments():
    scene = Trajectory(FRAMES[:2], [0.1, 0.3], [[5]], name="walk", up="+y").with_frames(iter(FRAMES[5:]))
    assert list(scene) == FRAMES[5:]
    assert (scene.times.tolist(), scene.actions.tolist(), scene.name, scene.up) == (
        [0.1, 0.3],
        [[5]],
        "walk",
        "+y",
    )


def test_one_frame_alone_is_a_trajectory():
    assert list(Trajectory(FRAMES[3])) == [FRAMES[3]]


@pytest.mark.parametrize("index", [7, -8])
def test_a_frame_out_of_range_names_the_range(index):
    with pytest.raises(IndexError, match="0 to 6"):
        Trajectory(FRAMES)[index]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"times": [0, 1]}, "one time for each"),
        ({"times": [0, 1, 1]}, "increase"),
        ({"times": [0, 1, np.inf]}, "finite"),
        ({"actions": [[0]]}, "a row for each"),
        ({"frames": [FRAMES[0], "b.ply"]}, "Frame 1 is a str"),
    ],
)
def test_bad_input_is_refused_with_its_cause(wrong, cause):
    with pytest.raises(InputError, match=cause):
        Trajectory(**{"frames": FRAMES[:3]} | wrong)
