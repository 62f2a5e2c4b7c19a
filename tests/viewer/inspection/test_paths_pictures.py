import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

import gsjepa
import gsviewer
from gsviewer.inspection.figure import draw_figure
from gsviewer.inspection.palette import ramp
from gsviewer.inspection.report import Report
from gsviewer.inspection.sheet import Sheet
from gsviewer.rendering import Axes


def scale(inspector):
    inspector.session.jobs.wait()
    return inspector.stage.scenery.legends[0].span[1]


def test_the_frames_show_the_gap_at_the_factor_that_the_legend_states(inspect, bodies, faulty):
    inspector = inspect(bodies(), faulty, at=3, partition=(2, 2), colour_by="disagreement", magnify=3)
    scenery = inspector.stage.scenery
    direct, composed = [it.poses[0] for it in scenery.drawings[0].overlays if isinstance(it, Axes)][-2:]
    centroid = bodies()[3].means[40:80].mean(0).numpy()
    np.testing.assert_allclose(direct[:3, 3], centroid + np.array([0.1, 0, 0]), atol=1e-5)
    np.testing.assert_allclose(composed[:3, 3] - direct[:3, 3], [0.3, 0, 0], atol=1e-5)
    turn = Rotation.from_matrix(composed[:3, :3] @ direct[:3, :3].T).as_rotvec(degrees=True)
    np.testing.assert_allclose(turn, [0, 0, 30], atol=1e-3)
    assert "Gap magnified 3x" in [legend.title for legend in scenery.legends]


def test_the_routes_share_one_scale_which_can_be_held(inspect, bodies):
    inspector = inspect(bodies(), "static", at=3, partition=(2, 2), colour_by="centre-error")
    assert scale(inspector) == pytest.approx(4 * 0.05, rel=1e-4)
    direct, composed, truth = (drawing.colors for drawing in inspector.stage.scenery.drawings)
    np.testing.assert_allclose(direct[[0, 40, 80]], ramp()[[0, 102, 255]], atol=0.02)
    assert (direct == composed).all() and truth is None
    inspector.playback.step(-1)
    assert scale(inspector) == pytest.approx(2 * 0.05, rel=1e-4)
    inspector.view.value.display.update(held=True)
    assert scale(inspector) == pytest.approx(4 * 0.05, rel=1e-4)
    inspector.session.forecasting.choose_route("4+4")
    assert scale(inspector) == pytest.approx(4 * 0.05, rel=1e-4)


class Swelling:
    """Each call doubles group 5's scales, halves its existence and adds 0.5 to its Gaussians' tokens."""

    context = 2

    def encode(self, history):
        return torch.zeros(120, 1)

    def advance(self, state, source, steps):
        chosen = (source.groups == 5).float()
        existence = (1 if source.existence is None else source.existence) * (1 - chosen / 2)
        grown = source.replace(scales=source.scales * (1 + chosen[:, None]), existence=existence)
        tokens = state + chosen[:, None] / 2
        return gsjepa.Step(tokens, grown, latent=gsjepa.forecast.Latent(torch.ones(1, 2), gaussians=tokens))


@pytest.mark.parametrize(
    ("mode", "others", "fast"),
    [("covariance-error", 0, 3**0.5 * np.log(16)), ("latent-distance", 0, 0.125), ("existence", 1, 0.25)],
)
def test_each_measure_colours_the_composed_route(inspect, bodies, mode, others, fast):
    drawing = inspect(bodies(), Swelling(), at=3, partition=(1, 1), colour_by=mode).stage.scenery.drawings[1]
    np.testing.assert_allclose(
        drawing.content.columns[mode]()[[0, 40, 80]], [others, others, fast], atol=1e-4
    )
    assert (drawing.colors[0] != drawing.colors[80]).any()


def test_measures_that_a_model_lacks_are_not_offered(inspect, bodies):
    columns = inspect(bodies()).stage.columns.value
    assert "route-distance" in columns and not {"latent-distance", "existence"} & set(columns)


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_a_ghost_has_fringes_only_where_the_two_differ(inspect, bodies, theme):
    inspector = inspect(bodies(), "static", at=3, partition=(4, 4), layout="direct-truth", theme=theme)
    (picture,) = inspector.stage.exposure.value.pictures
    orange = picture.rgb[..., 0].astype(int) - picture.rgb[..., 2]
    still, fast = (np.isin(picture.rows, range(first, first + 40)) for first in (0, 80))
    assert (
        np.abs(orange[still]).max() < 8 and orange[fast].max() > 40 and orange[picture.rows < 0].min() < -40
    )


def test_the_difference_states_the_psnr_of_plain_pictures(inspect, bodies):
    inspector = inspect(bodies(), "static", at=3, partition=(4,), layout="difference", style="ellipsoids")
    exposure = inspector.stage.exposure.value
    ours, true = (gsviewer.render(bodies()[frame], exposure.camera).rgb / 255 for frame in (3, 7))
    assert (
        f"PSNR {-10 * np.log10(np.mean((ours - true) ** 2)):.1f} dB"
        in exposure.scenery.drawings[0].pane.subtitle
    )
    shown = exposure.pictures[0].rgb
    assert not (shown != shown[0, 0]).any(-1)[(ours == true).all(-1)].any() and shown.std() > 5


def test_a_figure_of_two_models_keeps_every_baseline(inspect, bodies, faulty, monkeypatch):
    report, written = Report.of(inspect(bodies(), faulty, at=3, partition=(2, 2), against="static")), []
    monkeypatch.setattr(Sheet, "text", lambda self, x, y, text, *style: written.append(text))
    draw_figure(report, (320, 180))
    assert {"static", "Composed error", "Static", "Const. velocity", "Const. acceleration"} <= set(written)
