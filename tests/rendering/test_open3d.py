import threading

import numpy as np
import pytest

from gsviewer.rendering import Camera, Lines, Orbit, render, renderer_problems, shutdown
from gsviewer.rendering.renderers import OPEN3D

CAMERA = Orbit(distance=5).camera(211, 157)


@pytest.fixture
def open3d():
    if problem := OPEN3D.problem():
        pytest.skip(problem)


@pytest.mark.parametrize(("count", "size"), [(12, 0.15), (400, 0.02), (4000, 0.006)])
def test_silhouettes_overlap_the_cpus(open3d, oracle, cloud, count, size):
    assert oracle.silhouette_overlap(cloud(count, size=size), CAMERA) > 0.93


def test_an_off_centre_camera_far_from_the_origin_sees_the_same(open3d, oracle, cloud):
    g = cloud(200)
    g = g.replace(means=g.means.double() * 1e-3 + 1e4, scales=g.scales * 1e-3)
    seen = Orbit.framing(g.means).camera(9, 9)
    camera = Camera(seen.viewmat, [[300, 0, 80], [0, 220, 120], [0, 0, 1]], 200, 190, seen.near)
    assert oracle.silhouette_overlap(g, camera) > 0.93


def test_colours_background_overlays_and_picking(open3d, balls, ahead):
    g = balls([0, 0, 3], 0.3, colors=[[0.1, 0.7, 0.3]])
    line = Lines([-2, 0, 4], [2, 0, 4], (1, 0, 0), width=3)
    picture = render(g, ahead, "ellipsoids", "open3d", (0.2, 0.4, 0.6), overlays=[line])
    assert (picture.renderer, picture.note, picture.pick(50, 40)) == ("open3d", "", 0)
    np.testing.assert_allclose(picture.rgb[40, 50], [26, 178, 76], atol=30)
    np.testing.assert_allclose(picture.rgb[0, 0], [51, 102, 153], atol=1)
    assert picture.rgb[40, 10].tolist() == [255, 0, 0]


def test_degenerate_input_is_drawn(open3d, balls, cloud):
    g = cloud(60)
    g.scales[:10], g.scales[10:20, 0], g.quats[20:30], g.means[30:40] = 0, 1e30, 0, np.nan
    for frame, camera in (g, CAMERA), (balls([]), CAMERA), (g, CAMERA.resized(1, 1)):
        picture = render(frame, camera, "ellipsoids", "open3d")
        assert picture.renderer == "open3d" and picture.rgb.shape == (camera.height, camera.width, 3)


def test_the_canvas_grows_and_shutdown_leaves_nothing(open3d, oracle, cloud):
    assert oracle.silhouette_overlap(cloud(3000), CAMERA.resized(300, 200)) > 0.93
    process = OPEN3D._child.process
    shutdown()
    assert process.poll() is not None
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("gsviewer")]


def test_the_cpu_takes_over_when_the_child_dies(open3d, cloud):
    OPEN3D._child.process.kill()
    picture = render(cloud(), CAMERA, "ellipsoids", "open3d")
    assert picture.renderer == "cpu" and "Open3D stopped" in picture.note
    np.testing.assert_array_equal(picture.rgb, render(cloud(), CAMERA, "ellipsoids", "cpu").rgb)


def test_the_cpu_takes_over_without_a_driver(cloud, monkeypatch, tmp_path):
    pytest.importorskip("open3d")
    shutdown()
    for variable in "VK_ICD_FILENAMES", "VK_DRIVER_FILES":
        monkeypatch.setenv(variable, str(tmp_path / "none.json"))
    picture = render(cloud(), CAMERA, "ellipsoids", "open3d")
    if picture.renderer == "open3d":
        pytest.skip("Open3D does not need Vulkan here")
    assert "Vulkan" in picture.note and picture.rgb.any()
    assert renderer_problems()["open3d"] == picture.note


def test_splats_are_left_to_the_cpu(cloud):
    picture = render(cloud(), CAMERA, "splats", "open3d")
    assert (picture.renderer, picture.note) == ("cpu", "Open3D draws only ellipsoids.")
