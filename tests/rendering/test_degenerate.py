import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gsjepa import Gaussians, InputError, Trajectory
from gsviewer.rendering import STYLES, Camera, Lines, Orbit, Points, render

CAMERA = Orbit(distance=4).camera(70, 50)
EXTREMES = np.float32([0, 1, -1, 0.3, 2, 1e-30, 1e-44, 1e9, 1e19, -1e30, 3e38, np.nan, np.inf, -np.inf])


@given(st.integers(0, 2**32), st.sampled_from(STYLES), st.integers(1, 70), st.sampled_from([None, 1, 20]))
def test_no_numbers_break_a_renderer(seed, style, side, budget):
    rng = np.random.default_rng(seed)

    def wild(*shape):
        return np.where(rng.random(shape) < 0.15, rng.choice(EXTREMES, shape), rng.random(shape, np.float32))

    g = Gaussians(wild(300, 3), wild(300, 4), wild(300, 3), wild(300), wild(300, 3))
    overlays = [
        Lines(wild(50, 3), wild(50, 3), wild(50, 4), width=wild(50)),
        Points(wild(9, 3), size=wild(9), shape="ring"),
    ]
    camera = Orbit(distance=rng.choice([1e-3, 1, 4])).camera(side, 71 - side)
    picture = render(g, camera, style, "cpu", overlays=overlays, weights=wild(300), budget=budget)
    assert picture.rgb.shape == (71 - side, side, 3) and picture.rgb.flags.c_contiguous
    assert g.valid[picture.rows[picture.rows >= 0]].all()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("field", ["means", "quats", "scales", "opacities", "colors", "sh", "existence"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_rows_that_are_not_valid_are_not_drawn(cloud, style, field, bad):
    g = cloud(100, harmonics=3, size=0.1).replace(existence=torch.ones(100))
    getattr(g, field).view(100, -1)[:50, -1] = bad
    for colors in None, np.ones((100, 3)):
        expected = render(g[50:], CAMERA, style, colors=None if colors is None else colors[50:])
        np.testing.assert_array_equal(render(g, CAMERA, style, colors=colors).rgb, expected.rgb)


@pytest.mark.parametrize("style", STYLES)
def test_a_zero_quaternion_is_the_identity_and_a_zero_scale_a_dot(balls, ahead, style):
    g = balls([0, 0, 2]).replace(scales=[[0.3, 0.1, 0]])
    np.testing.assert_array_equal(
        render(g.replace(quats=[[0] * 4]), ahead, style).rgb, render(g, ahead, style).rgb
    )
    dot = render(balls([0, 0, 2], 0), ahead, style).rgb.any(-1)
    assert dot[40, 50] and dot.sum() <= 9


@pytest.mark.parametrize("style", STYLES)
def test_nothing_in_view_gives_the_background(balls, style):
    for g in balls([]), balls([0, 0, -1], 5):
        picture = render(g, Camera(np.eye(4), np.eye(3), 1, 1), style, background=(1, 0, 0.2))
        assert picture.rgb.tolist() == [[[255, 0, 51]]] and picture.pick(0, 0, 5) is None


def test_a_crowd_of_huge_gaussians_fills_the_picture(balls):
    g = balls(np.random.default_rng(0).normal(size=(200_000, 3)), 1e30, opacities=np.full(200_000, 0.5))
    assert (render(g, Orbit(distance=9).camera(960, 540), renderer="cpu").rgb >= 178).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"style": "dots"}, "splats, ellipsoids"),
        ({"renderer": "gl"}, "cpu, open3d"),
        ({"background": (255, 255, 255)}, "0 to 1"),
        ({"colors": np.ones((2, 3))}, "shape"),
        ({"weights": [1, 1]}, "shape"),
        ({"size": np.nan}, "size"),
        ({"budget": 0}, "budget"),
    ],
)
def test_bad_options_are_named(balls, options, cause):
    with pytest.raises(InputError, match=cause):
        render(balls([0, 0, 1]), CAMERA, **options)


def test_a_whole_scene_is_not_a_frame(balls):
    with pytest.raises(InputError, match=r"scene\[0\]"):
        render(Trajectory([balls([0, 0, 1])]), CAMERA)
