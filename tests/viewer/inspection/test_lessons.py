import shutil

import pytest

import gsjepa
from gsjepa.model.catalogue import checkpoint_path
from gsjepa.training.run_folder import Recipe, RunFolder
from gsjepa.training.settings import Settings


@pytest.fixture
def run(tmp_path):
    def make(name, *scenes, start="default", until=None):
        (folder := RunFolder(tmp_path / name)).path.mkdir()
        shutil.copy(checkpoint_path("default"), folder.checkpoint)
        folder.write_recipe(Recipe(Settings(), tuple(map(str, scenes)), str(start), until))
        return folder

    return make


def test_a_model_that_learnt_the_future_is_called_unfair(inspect, run, folder, bodies, tmp_path):
    gsjepa.save(gsjepa.open(folder)[:9], copy := tmp_path / "copy.gstraj")
    gsjepa.save(gsjepa.Trajectory(list(bodies())[::-1]), other := tmp_path / "frames.gstraj")
    inspector = inspect(folder, str((first := run("first", folder, until=9)).path), at=7, partition=(1, 1))
    view, session = inspector.view.value, inspector.session
    assert view.summary().startswith("This is no fair test: first was trained on frames up to 9. Routes")
    (broken := run("broken", folder)).recipe_file.write_text("{")
    for model, last in (
        (run("whole", other, folder), 11),
        (run("fair", folder, until=7), None),
        (run("copied", copy), 8),
        (run("namesake", other), None),
        (run("moved", tmp_path / "gone" / "frames", until=10), 10),
        (run("lost", tmp_path / "gone" / "walk"), None),
        (run("heir", other, start=first.checkpoint), 9),
        (run("circle", start=tmp_path / "circle"), None),
        (broken, None),
    ):
        session.forecasting.choose_model(str(model.checkpoint))
        session.jobs.wait()
        caution = view.summary().partition("Routes")[0]
        name = model.path.name
        assert caution == f"This is no fair test: {name} was trained on frames up to {last}. " * bool(last)


def test_the_warning_covers_a_second_model_and_goes_with_the_scene(inspect, run, folder, bodies):
    inspector = inspect(folder, against=str((rival := run("rival", folder)).path), at=7, partition=(1, 1))
    assert "rival was trained on frames up to 11" in inspector.view.value.summary()
    inspector.open(gsjepa.Trajectory(list(bodies())[::-1]))
    inspector.session.jobs.wait()
    inspector.session.forecasting.choose_rival(str(rival.path))
    inspector.session.jobs.wait()
    assert len(inspector.view.value.contenders) == 2 and "fair" not in inspector.view.value.summary()
