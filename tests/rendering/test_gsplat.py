import inspect
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from gsviewer.rendering import Lines, Orbit, drawing, render
from gsviewer.rendering.gsplat import probe
from gsviewer.rendering.renderers import GSPLAT

gsplat = pytest.importorskip("gsplat")
CAMERA = Orbit(distance=4).camera(131, 77)
CUDA = torch.cuda.is_available()


@pytest.fixture(params=["reference maths", "cuda"])
def device(request, monkeypatch, oracle):
    """Runs a test on gsplat itself where there is a GPU, and everywhere on its signature and maths."""
    if request.param == "cuda":
        if problem := GSPLAT.problem(wait=True):
            pytest.skip(problem)
        return "cuda"
    signature = inspect.signature(gsplat.rasterization)

    def rasterization(**given):
        signature.bind(**given)
        count, degree = len(given["means"]), given["sh_degree"]
        shapes = {"means": (count, 3), "quats": (count, 4), "scales": (count, 3), "opacities": (count,)}
        shapes |= {"viewmats": (1, 4, 4), "Ks": (1, 3, 3)}
        shapes["colors"] = (count, 3) if degree is None else (count, (degree + 1) ** 2, 3)
        for name, shape in shapes.items():
            assert (given[name].shape, given[name].dtype) == (shape, torch.float32)
            assert given[name].isfinite().all()
        names = inspect.signature(oracle.composite).parameters
        colour, clear, depth, _ = oracle.composite(**{name: given[name] for name in names})
        if given["render_mode"] == "RGB+ED":
            colour = np.dstack([colour, depth / (1 - clear).clip(1e-10)])
        return torch.tensor(colour).float()[None], torch.tensor(1 - clear).float()[None, ..., None], {}

    monkeypatch.setattr(gsplat, "rasterization", rasterization)
    monkeypatch.setattr(drawing, "uploaded", lambda g: g.replace())
    monkeypatch.setattr(GSPLAT, "problem", lambda wait: "")
    return "cpu"


@pytest.mark.parametrize("harmonics", [0, 3, 15])
def test_gsplat_draws_and_picks_what_the_cpu_does(device, oracle, cloud, harmonics):
    g = cloud(800, harmonics).replace(existence=torch.rand(800))
    g.means[:9], g.colors[9:19], g.quats[19:29], g.scales[29:39] = np.nan, np.inf, 0, 0
    options = {"background": (0.2, 0.4, 1), "size": 1.5, "opacity": 1.2, "weights": np.arange(800) % 4 > 0}
    picture, expected = render(g.to(device), CAMERA, **options), render(g, CAMERA, renderer="cpu", **options)
    assert (picture.renderer, picture.note) == ("gsplat", "")
    assert oracle.psnr(picture.rgb, expected.rgb / 255) > 50
    np.testing.assert_array_equal(picture.rows, expected.rows)


def test_a_pick_draws_only_its_own_pixels_and_finds_the_same(device, cloud):
    g = cloud(300, 3)
    g.scales[:20] *= 15  # so large that where the picture's edges lie changes their shape
    picture, expected = render(g.to(device), CAMERA), render(g, CAMERA, renderer="cpu")
    places = np.random.default_rng(0).uniform(-6, [CAMERA.width + 6, CAMERA.height + 6], (100, 2))
    found, true = ([each.pick(*place, radius=2) for place in places] for each in (picture, expected))
    assert found == true and len(set(found)) > 10
    assert "_pixels" not in vars(picture)


def test_a_tiny_recoloured_scene_far_from_the_origin(device, oracle, cloud):
    g, colors = cloud(500, 3), torch.rand(500, 3)
    g = g.replace(means=g.means.double() * 1e-3 + 1e4, scales=g.scales * 1e-3)
    camera = Orbit.framing(g.means).camera(90, 70)
    a, b = (render(g, camera, renderer=name, colors=colors).rgb for name in ("gsplat", "cpu"))
    assert a.any() and oracle.psnr(a, b / 255) > 50


@pytest.mark.parametrize("count", [0, 1])
@pytest.mark.parametrize("depth", [2, 4])
def test_overlays_fade_behind_a_splat_as_on_the_cpu(device, balls, ahead, count, depth):
    g = balls([0, 0, 3], 0.3, opacities=[0.6])[:count]
    options = {"overlays": [Lines([-1, 0, depth], [1, 0.3, depth], (1, 0, 0, 0.8))], "background": (0, 0, 1)}
    a, b = (render(g, ahead, renderer=name, **options).rgb for name in ("gsplat", "cpu"))
    np.testing.assert_allclose(a, b, atol=2)


def test_gaussians_are_uploaded_once_for_many_cameras(device, cloud, monkeypatch):
    g, other, uploads, sent = cloud(200), cloud(100), {}, []
    cameras = [Orbit(distance=distance).camera(40, 30) for distance in (3, 5, 4)]
    expected = [render(each, camera).rgb for each in (g, other) for camera in cameras]
    upload = drawing.uploaded
    monkeypatch.setattr(drawing, "uploaded", lambda g: sent.append(g) or upload(g))
    found = [render(each, camera, uploads=uploads).rgb for each in (g, other) for camera in cameras]
    np.testing.assert_array_equal(found, expected)
    assert sent == [g, other]


def test_the_cpu_takes_over_when_the_gpu_is_full(device, cloud, monkeypatch):
    def rasterization(**_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(gsplat, "rasterization", rasterization)
    picture = render(cloud(), CAMERA)
    assert picture.renderer == "cpu" and "out of memory" in picture.note


@pytest.mark.skipif(CUDA, reason="needs a machine without CUDA")
def test_asking_for_gsplat_without_cuda_gives_the_cpu_and_the_reason(cloud):
    picture = render(cloud(), CAMERA, renderer="gsplat")
    assert picture.renderer == "cpu" and "CUDA" in picture.note
    assert render(cloud(), CAMERA).note == ""


@pytest.mark.skipif(CUDA, reason="needs a machine without CUDA")
def test_the_probe_runs_in_the_background_and_reports_its_failure(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    trial = probe.Probe()
    assert trial.problem(wait=False) == probe.STARTING
    process = trial._child.process
    trial.close()
    assert process.poll() is not None
    assert "could not draw" in trial.problem(wait=True)


@pytest.mark.parametrize(("gigabytes", "cores", "jobs"), [(3, 8, 1), (28, 16, 5), (120, 16, 8), (60, 1, 1)])
def test_the_first_compile_leaves_memory_and_cores(monkeypatch, gigabytes, cores, jobs):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=gigabytes * 2**30))
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    assert probe._compilers() == jobs


def test_ninja_is_found_in_an_environment_that_was_not_activated(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    probe._start().end()
    assert shutil.which("ninja")
