import numpy as np
import pytest

from gsviewer.rendering import Orbit, render


def cast(g, camera):
    """Depth and row of every pixel's nearest 2-sigma surface, by the quadratic formula in float64."""
    x, y = np.meshgrid(np.arange(camera.width) + 0.5, np.arange(camera.height) + 0.5)
    rays = np.stack([x, y, np.ones_like(x)], -1) @ np.linalg.inv(camera.K).T @ camera.viewmat[:3, :3]
    forms = np.linalg.inv(4 * g.replace(means=g.means.double()).covars.numpy())
    origins = camera.position - g.means.numpy()
    a = np.einsum("hwi,nij,hwj->hwn", rays, forms, rays, optimize=True)
    b = np.einsum("hwi,nij,nj->hwn", rays, forms, origins, optimize=True)
    c = np.einsum("ni,nij,nj->n", origins, forms, origins) - 1
    with np.errstate(invalid="ignore"):
        depths = (-b - np.sqrt(b * b - a * c)) / a
    depths[~(depths > camera.near) | (camera.project(g.means)[1] < camera.near)] = np.inf
    return depths.min(-1), np.where(np.isfinite(depths.min(-1)), depths.argmin(-1), -1)


@pytest.mark.parametrize("distance", [4, 0.4])
def test_ellipsoids_are_where_the_quadratic_formula_puts_them(cloud, distance):
    g = cloud(120, size=0.06)
    g = g.replace(opacities=None, scales=g.scales.clamp(min=0.01))
    camera = Orbit(distance=distance).camera(171, 133)
    picture, (depth, rows) = render(g, camera, "ellipsoids", "cpu"), cast(g, camera)
    same = picture.rows == rows
    assert same.mean() > 0.999 and len(np.unique(rows)) > 5
    np.testing.assert_allclose(picture.depth[same], depth[same], rtol=1e-3)


def test_an_ellipsoid_has_its_colour_where_it_faces_the_camera(balls, ahead):
    rgb = render(balls([0, 0, 2], colors=[[0.8, 0.4, 0.2]]), ahead, "ellipsoids", background=(0, 0, 1)).rgb
    assert rgb[40, 50].tolist() == [204, 102, 51]
    assert 80 < rgb[40, 59, 0] < 170
    assert rgb[40, 61].tolist() == [0, 0, 255]


def test_faded_ellipsoids_are_one_translucent_surface(balls, ahead):
    g = balls([[0, 0, 2], [0, 0, 3], [0, 0, 4]], colors=[[1, 0, 0], [0, 1, 0], [0, 0, 1]])
    picture = render(g, ahead, "ellipsoids", weights=[0.2, 0.2, 1])
    assert picture.rgb[40, 50].tolist() == [51, 0, 204]
    assert (picture.rows[40, 50], picture.rows[40, 58]) == (2, 0)


def test_what_is_hardly_there_is_not_drawn_as_a_solid(balls, ahead):
    g = balls([[0, 0, 2], [0, 0, 3], [0, 0, 4]], opacities=[0.02, 1, 0.5], existence=[1, 0, 1])
    assert np.unique(render(g, ahead, "ellipsoids").rows).tolist() == [-1, 2]
