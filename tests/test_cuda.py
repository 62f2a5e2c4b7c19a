"""The GPU against the CPU. Scenes are on the device and track gradients, as in a user's training loop."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import gsjepa
import gsviewer
from gsjepa.forecast.metrics import metrics
from gsjepa.progress import silent
from gsjepa.training.loop import train
from gsjepa.training.run_folder import Recipe
from gsjepa.training.settings import changed, preset
from gsjepa.worlds.table5 import table5
from gsviewer.inspection.choices import Options
from gsviewer.inspection.figure import draw_figure
from gsviewer.inspection.headless import settled
from gsviewer.inspection.report import Report
from gsviewer.rendering import Orbit

NO_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=NO_CUDA)])
def device(request):
    return request.param


@pytest.fixture(params=["labelled", "bare"])
def scenes(request, device):
    """A plain scene, and the same one as a trainer would hold it."""
    torch.manual_seed(0)
    sh = torch.randn(120, 8, 3) / 10
    labels = {} if request.param == "labelled" else {"ids": None, "groups": None}
    plain = [frame.replace(sh=sh, **labels) for frame in table5(3, 3, 40, frames=14).scene]

    def live(frame):
        columns = {name: values.to(device).clone() for name, values in frame.columns().items()}
        return gsjepa.Gaussians(**{k: v.requires_grad_(v.is_floating_point()) for k, v in columns.items()})

    return gsjepa.Trajectory(plain), gsjepa.Trajectory(map(live, plain))


@pytest.mark.parametrize("name", ["default", "paper", "constant-acceleration"])
def test_forecasts_agree(scenes, device, name):
    plain, live = scenes
    expected = gsjepa.compare(gsjepa.load_model(name, "cpu"), plain, 7, (2, 2))
    found = gsjepa.compare(gsjepa.load_model(name, device), live, 7, (2, 2))
    assert found.composed.means.device.type == device
    assert_close(found.composed.means.cpu(), expected.composed.means, atol=1e-3, rtol=0)
    assert_close(found.group_fde, expected.group_fde, atol=1e-3, rtol=0)
    assert metrics(found) == pytest.approx(metrics(expected), abs=2e-3)


def test_matches_and_tracks_agree(scenes):
    expected, found = (gsjepa.match(scene[3], scene[4][np.arange(119, 4, -1)]) for scene in scenes)
    np.testing.assert_allclose(found.plan.toarray(), expected.plan.toarray(), atol=1e-6)
    assert found.events.counts() == expected.events.counts()
    expected, found = (gsjepa.track(scene)[9] for scene in scenes)
    assert_close([found.ids.cpu(), found.groups.cpu()], [expected.ids, expected.groups])


@pytest.mark.parametrize("name", ["scene.gstraj", "frames"])
def test_files_agree(scenes, tmp_path, name):
    gsjepa.save(scenes[1], tmp_path / name)
    assert_close(gsjepa.open(tmp_path / name)[5].means, scenes[0][5].means)


@pytest.mark.parametrize("style", ["splats", "ellipsoids"])
def test_pictures_agree(scenes, style):
    expected, found = (
        gsviewer.render(g, Orbit.framing(g.means, g.scales).camera(64, 48), style, "cpu").rgb
        for g in (scene[0] for scene in scenes)
    )
    assert expected.any()
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("view", ["scene", "paths", "correspondence"])
@pytest.mark.parametrize("colour_by", ["appearance", "speed", "group"])
def test_figures_agree(scenes, device, view, colour_by, tmp_path, monkeypatch):
    monkeypatch.setenv("GSVIEWER_SETTINGS", str(tmp_path))

    def figure(scene, device):
        options = Options(scene, at=7, view=view, renderer="cpu", device=device, colour_by=colour_by)
        with settled(options, silent) as inspector:
            assert all(drawing.content for drawing in inspector.stage.scenery.drawings)
            return np.asarray(draw_figure(Report.of(inspector)), float)

    assert np.abs(figure(scenes[1], device) - figure(scenes[0], "cpu")).mean() < 0.5


@NO_CUDA
@pytest.mark.filterwarnings("error:.*deterministic")
@pytest.mark.parametrize("name", ["finetune", "paper"])
def test_a_run_resumed_on_cuda_ends_as_an_unbroken_one(name, tmp_path):
    changes = {"steps": 6, "batch": 8, "data": {"scenes": 8, "validation_scenes": 2}}
    recipe = Recipe(changed(preset(name), changes, ""))
    train(tmp_path / "whole", recipe, device="cuda")
    assert train(tmp_path / "broken", recipe, device="cuda", minutes=0).step < 6
    train(tmp_path / "broken", device="cuda")
    whole, broken = ((tmp_path / run / "state.safetensors").read_bytes() for run in ("whole", "broken"))
    assert whole == broken
