from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import gsjepa
from gsviewer.rendering import STYLES, Camera, Orbit, render

OUTSIDE = Orbit(distance=4.5)


@pytest.mark.parametrize("harmonics", [0, 3, 8, 15])
@pytest.mark.parametrize(("distance", "width", "height"), [(4.5, 160, 96), (0.3, 131, 77), (2, 33, 201)])
def test_splats_agree_with_gsplats_maths(oracle, cloud, harmonics, distance, width, height):
    g, camera = cloud(harmonics=harmonics), Orbit(distance=distance).camera(width, height)
    picture = render(g, camera, renderer="cpu", background=(0.2, 0.5, 1))
    expected, rows = oracle.reference_picture(g, camera, (0.2, 0.5, 1))
    assert oracle.psnr(picture.rgb, expected) > 55
    assert (picture.rows == rows).mean() > 0.998
    hit = picture.rows >= 0
    np.testing.assert_allclose(picture.depth[hit], camera.project(g.means)[1][picture.rows[hit]], atol=1e-5)
    assert np.isinf(picture.depth[~hit]).all()


def test_large_and_small_splats_blend_in_order_through_an_off_centre_camera(oracle, cloud):
    g = cloud(300)
    g.scales[::10] *= 10
    g.scales[1::10] *= torch.tensor([50, 1e-3, 1e-3])
    camera = Camera(OUTSIDE.camera(1, 1).viewmat, [[500, 0, 120], [0, 380, 200], [0, 0, 1]], 401, 303)
    assert oracle.psnr(render(g, camera, renderer="cpu").rgb, oracle.reference_picture(g, camera)[0]) > 55


@pytest.mark.parametrize("zoom", [1, 8])
def test_a_real_capture_agrees_too(oracle, data, zoom):
    g = gsjepa.open(data / "captures" / "skull.sog")[0][::8]
    camera = Orbit.framing(g.means, g.scales).zoomed(zoom).camera(213, 157)
    assert oracle.psnr(render(g, camera, renderer="cpu").rgb, oracle.reference_picture(g, camera)[0]) > 50


@pytest.mark.parametrize("count", [20, 500])
def test_equal_depths_keep_the_order_of_rows(balls, ahead, count):
    assert render(balls([[0, 0, 2]] * count), ahead).rows[40, 50] == 0


def test_a_plain_camera_clips_at_gsplats_near_plane(balls, ahead):
    assert not render(balls([0, 0, 0.009]), ahead).rgb.any()
    assert render(balls([0, 0, 0.011]), ahead).rgb.all()


def test_options_draw_what_edited_gaussians_would(cloud):
    g, camera = cloud(harmonics=3), OUTSIDE.camera(96, 64)
    colors, weights, existence = torch.rand(1500, 3), torch.rand(1500), torch.rand(1500)
    options = {"size": 2, "opacity": 0.5, "colors": colors, "weights": weights.numpy()}
    edited = g.replace(
        scales=2 * g.scales, opacities=g.opacities * weights * existence / 2, colors=colors, sh=None
    )
    picture = render(g.replace(existence=existence), camera, **options)
    np.testing.assert_allclose(picture.rgb, render(edited, camera).rgb, atol=1)


@pytest.mark.parametrize("style", STYLES)
def test_rows_are_the_callers_when_some_are_hidden(cloud, style):
    g, camera, shown = cloud(), OUTSIDE.camera(96, 64), np.arange(1500) % 3 == 1
    picture, alone = render(g, camera, style, "cpu", weights=shown), render(g[shown], camera, style, "cpu")
    np.testing.assert_array_equal(picture.rgb, alone.rgb)
    np.testing.assert_array_equal(picture.rows, np.where(alone.rows < 0, -1, 3 * alone.rows + 1))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("unit", "offset"), [(1e-6, 0), (1e6, 0), (1, 6e6), (1e-3, 1e4)])
def test_units_and_origin_do_not_change_the_picture(cloud, style, unit, offset):
    g = cloud()
    means = g.means.double() * unit + offset
    moved = g.replace(means=means if offset else means.float(), scales=g.scales * unit)
    a, b = (render(h, Orbit.framing(h.means, h.scales).camera(96, 64), style).rgb for h in (g, moved))
    assert a.any(-1).mean() > 0.15
    assert np.abs(a - b.astype(int)).mean() < 0.1


def test_concurrent_callers_get_their_own_pictures(cloud):
    g = cloud(6000)
    jobs = [(Orbit(azimuth=turn).camera(150 + turn, 100), STYLES[turn % 2]) for turn in range(16)]
    with ThreadPoolExecutor(8) as pool:
        pictures = list(pool.map(lambda job: render(g, *job, "cpu"), jobs))
    for job, picture in zip(jobs, pictures, strict=True):
        np.testing.assert_array_equal(picture.rgb, render(g, *job, "cpu").rgb)


def test_gaussians_in_training_can_be_drawn(cloud):
    g, camera = cloud(), OUTSIDE.camera(64, 64)
    training = g.replace(means=g.means.T.contiguous().T.requires_grad_())
    np.testing.assert_array_equal(render(training, camera).rgb, render(g, camera).rgb)


def test_with_no_camera_the_scene_fills_the_picture(cloud):
    g = cloud()
    lit = render(g.replace(means=100 * g.means + 5000, scales=100 * g.scales)).rgb.any(-1)
    assert lit.shape == (540, 960) and lit.any(1).mean() > 0.5 and not lit[:, [0, -1]].any()
