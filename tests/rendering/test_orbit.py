import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gsjepa import InputError
from gsviewer.rendering import UP_AXES, VIEWS, Camera, Orbit, render

SIZE = 320, 200
angles = st.floats(-1.5, 1.5)
orbits = st.builds(
    Orbit, st.just((3.0, -2.0, 5.0)), st.floats(1, 100), angles, angles, st.sampled_from(UP_AXES)
)


def pixel(orbit, point):
    return orbit.camera(*SIZE).project(point)[0]


@given(orbits)
def test_the_camera_is_right_handed_with_up_upwards(orbit):
    assert np.linalg.det(orbit.camera(*SIZE).viewmat) == pytest.approx(1)
    up = np.eye(3)["xyz".index(orbit.up[1])] * float(orbit.up[0] + "0.1")
    x, y = pixel(orbit, orbit.target + up)
    assert x == pytest.approx(160) and y < 100


@given(orbits, angles, angles, st.floats(0.2, 5))
def test_the_point_under_the_cursor_stays_there(orbit, right, down, factor):
    point = orbit.camera(*SIZE).unproject(70, 30, 0.6 * orbit.distance)
    about = orbit.about(point)
    np.testing.assert_allclose(about.camera(*SIZE).viewmat, orbit.camera(*SIZE).viewmat, atol=1e-9)
    for moved in about.orbited(right, down), about.viewed_from("top"), orbit.zoomed(factor, point):
        np.testing.assert_allclose(pixel(moved, point), [70, 30], atol=1e-6)
    np.testing.assert_allclose(pixel(about.panned(11, -7, *SIZE), point), [81, 23], atol=1e-6)


@given(orbits)
def test_the_near_side_follows_a_drag(orbit):
    near_side = orbit.camera(*SIZE).unproject(160, 100, 0.9 * orbit.distance)
    assert (pixel(orbit.orbited(0.02, 0.02), near_side) > [160, 100]).all()


@pytest.mark.parametrize("up", UP_AXES)
def test_the_six_views_look_along_the_six_axes(up):
    sides = [Orbit(distance=1, up=up).viewed_from(view).camera(*SIZE).position for view in VIEWS]
    assert sorted(np.round(sides, 9).tolist()) == sorted([*np.eye(3).tolist(), *(-np.eye(3)).tolist()])


@pytest.mark.parametrize("size", [SIZE, SIZE[::-1]])
def test_framing_fills_the_view_with_the_bulk_and_ignores_floaters(size):
    rng = np.random.default_rng(0)
    bulk = rng.uniform(-1, 1, (30_000, 3)) + 500
    means = np.vstack([rng.normal(0, 1e4, (1500, 3)), bulk, np.full((99, 3), np.nan)])
    pixels, _ = Orbit.framing(torch.tensor(means)).camera(*size).project(bulk)
    assert (pixels > 0).all() and (pixels < size).all() and np.ptp(pixels, axis=0).min() > 130
    pixels, depths = Orbit().framed(means, bulk=False).camera(*size).project(means[:-99])
    assert (pixels > 0).all() and (pixels < size).all() and (depths > 0).all()


def test_one_gaussian_or_none_can_be_framed(balls):
    g = balls([5, 5, 5], 1e-3)
    assert (
        0.3
        < (render(g, Orbit.framing(g.means, g.scales).camera(64, 64), "ellipsoids").rows == 0).mean()
        < 0.8
    )
    for means in np.zeros((0, 3)), np.full((2, 3), np.nan), np.ones((2, 3)):
        assert np.isfinite(Orbit.framing(means).camera(1, 1).viewmat).all()


def test_endless_zooming_leaves_a_camera():
    for factor in 1e9, 1e-9:
        orbit = Orbit(target=(1e6, 0, 0))
        for _ in range(99):
            orbit = orbit.zoomed(factor)
        np.testing.assert_allclose(pixel(orbit, orbit.target), [160, 100], atol=0.1)


def test_picking_finds_the_row_and_the_point_under_or_near_a_position(balls, ahead):
    picture = render(balls([[0, 0, 2], [0.9, 0, 3]], 0.02), ahead)
    assert [picture.pick(*place) for place in [(50.5, 40.5), (80, 40), (75, 40), (-9, 40), (50, 999)]] == [
        0,
        1,
        None,
        None,
        None,
    ]
    assert picture.pick(75, 40, radius=6) == 1
    np.testing.assert_allclose(picture.point_at(80.5, 40.5), [0.9, 0, 3], atol=1e-6)


@pytest.mark.parametrize(
    "arguments",
    [
        (np.eye(3), np.eye(3), 9, 9),
        (np.zeros((4, 4)), np.eye(3), 9, 9),
        (np.eye(4), np.eye(3) * np.nan, 9, 9),
        (np.eye(4), np.eye(3), 0, 9),
    ],
)
def test_a_bad_camera_is_refused(arguments):
    with pytest.raises(InputError):
        Camera(*arguments)


def test_cameras_need_neither_torch_nor_numba():
    code = "import sys, gsviewer.rendering; sys.exit('torch' in sys.modules or 'numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
