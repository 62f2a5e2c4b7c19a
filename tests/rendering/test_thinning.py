import numpy as np
import pytest

from gsviewer.rendering import STYLES, Orbit, render
from gsviewer.rendering.cloud import to_cloud, to_view
from gsviewer.rendering.cpu.thinning import thinned
from gsviewer.rendering.look import checked_look

CAMERA = Orbit(distance=5).camera(160, 120)


@pytest.fixture(scope="module")
def dense(cloud):
    g = cloud(60_000, size=0.008)
    return g.replace(colors=0.5 + g.means / 2)


@pytest.mark.parametrize("budget", [500, 6000, 40_000])
def test_about_the_budget_is_drawn(dense, budget):
    whole = to_cloud(dense, checked_look(len(dense), (0, 0, 0), 1, 1, None, None), CAMERA)
    assert thinned(whole, to_view(CAMERA), budget)[0].drawn == pytest.approx(budget, rel=0.15)


@pytest.mark.parametrize("style", STYLES)
def test_a_tenth_looks_like_the_whole_and_names_the_callers_rows(dense, style):
    whole, part = (render(dense, CAMERA, style, "cpu", budget=budget) for budget in (None, 6000))
    assert whole.complete and not part.complete
    assert part.rgb.mean() == pytest.approx(whole.rgb.mean(), rel=0.1)
    assert np.abs(part.rgb - whole.rgb.astype(int)).mean() < 12
    y, x = np.nonzero(part.rows >= 0)
    places = CAMERA.project(dense.means[part.rows[y, x]])[0]
    assert np.quantile(np.hypot(places[:, 0] - x, places[:, 1] - y), 0.95) < 8


def test_a_close_view_loses_nothing(dense):
    camera = Orbit(target=(1, 1, 1), distance=0.2).camera(64, 64)
    picture = render(dense, camera, renderer="cpu", budget=6000)
    assert picture.complete and picture.rgb.any()
    np.testing.assert_array_equal(picture.rgb, render(dense, camera, renderer="cpu").rgb)
