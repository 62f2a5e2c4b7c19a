import math
import signal
import time
from dataclasses import replace

import pytest
import torch

from gsjepa import InputError, Trajectory, compare, load_model, save
from gsjepa.model.checkpoint import load_network
from gsjepa.training import cutting, loop
from gsjepa.training.loop import train
from gsjepa.training.run_folder import Recipe, RunFolder
from gsjepa.training.stopping import OutOfTime
from gsjepa.training.trainer import learning_rate
from gsjepa.worlds.foreseeable import pushed_world
from gsjepa.worlds.table5 import paper_world, refining_world, table5


class Crash(BaseException):
    pass


def outcome(folder):
    return {
        name: (folder / name).read_bytes()
        for name in ("model.safetensors", "state.safetensors", "metrics.jsonl")
    }


def at_step(step, act):
    return lambda status: act() if status.step == step else None


def crash():
    raise Crash


@pytest.fixture(scope="module", params=["finetune", "paper"])
def unbroken(request, tiny, tmp_path_factory):
    optimiser = "adamw" if request.param == "paper" else "soap"
    recipe, folder = Recipe(tiny(request.param, optimiser=optimiser)), tmp_path_factory.mktemp("run")
    train(folder, recipe, device="cpu")
    return recipe, folder


def test_the_checkpoint_is_the_most_accurate_of_those_validated(unbroken):
    records = RunFolder(unbroken[1]).metrics()
    assert [record["step"] for record in records] == [0, 3, 6, 8]
    scores = [record["validation"] for record in records]
    assert [each["score"] for each in scores] == [(each["direct"] + each["composed"]) / 2 for each in scores]
    assert records[-1]["best"] == min(each["score"] for each in scores) < scores[0]["score"]


def test_a_run_stopped_in_every_way_ends_as_an_unbroken_one(unbroken, tmp_path, monkeypatch):
    recipe, reference = unbroken
    assert train(tmp_path, recipe, device="cpu", minutes=0).step == 1
    status = train(tmp_path, device="cpu", watch=at_step(3, lambda: signal.raise_signal(signal.SIGINT)))
    assert (status.step, status.interrupted) == (4, True)
    monkeypatch.setattr(loop, "_SAVE_SECONDS", 0)
    with pytest.raises(Crash):
        train(tmp_path, device="cpu", watch=at_step(7, crash))
    with (tmp_path / "metrics.jsonl").open("a") as file:
        file.write('{"step": 8, "lo')
    assert train(tmp_path, device="cpu", watch=at_step(7, crash)).step == 8
    assert outcome(tmp_path) == outcome(reference)


def test_resuming_loses_no_checkpoint_that_a_stop_found_best(unbroken, tmp_path):
    stopped = train(tmp_path, unbroken[0], device="cpu", minutes=0)
    assert stopped.best == stopped.validation["score"]
    best = (tmp_path / "model.safetensors").read_bytes()
    train(tmp_path, device="cpu")
    assert (tmp_path / "stopped-1.safetensors").read_bytes() == best


def test_tracking_that_runs_out_of_time_goes_on_from_where_it_stopped(tiny, tmp_path, monkeypatch):
    save(refining_world()[:7], tmp_path / "scene.gstraj")
    recipe = Recipe(tiny(steps=2, data={"gaussians": 2}), (str(tmp_path / "scene.gstraj"),))
    train(tmp_path / "whole", recipe, device="cpu")
    tracked, followed, clock = [], cutting.followed, time.monotonic
    monkeypatch.setattr(cutting, "followed", lambda *rest: tracked.append(rest[1]) or followed(*rest))
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 1000 * len(tracked))
    with pytest.raises(OutOfTime):
        train(tmp_path / "stopped", recipe, device="cpu", minutes=25)
    assert tracked == [1, 2]
    train(tmp_path / "stopped", device="cpu")
    assert tracked == [1, 2, 3, 4, 5]
    assert outcome(tmp_path / "stopped") == outcome(tmp_path / "whole")
    assert not (tmp_path / "stopped" / "tracks").exists()


def test_another_seed_gives_another_run(unbroken, tmp_path):
    recipe, reference = unbroken
    train(tmp_path, Recipe(replace(recipe.settings, seed=1)), device="cpu")
    assert outcome(tmp_path)["model.safetensors"] != outcome(reference)["model.safetensors"]


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_a_good_checkpoint(unbroken, tmp_path):
    settings = replace(unbroken[0].settings, learning_rate=1e12, validate_every=100, optimiser="adamw")
    with pytest.raises(InputError, match=r"not finite at step \d.*last good checkpoint"):
        train(tmp_path, Recipe(settings), device="cpu")
    assert math.isfinite(compare(load_model(tmp_path), paper_world()).fde["direct"])


def test_a_folder_is_never_overwritten(tiny, tmp_path):
    recipe = Recipe(tiny("paper", steps=1))

    def intrude():
        with pytest.raises(InputError, match="Another process"):
            train(tmp_path / "run")

    train(tmp_path / "run", recipe, watch=at_step(1, intrude))
    before = outcome(tmp_path / "run")
    for folder, cause in ((tmp_path / "run", "already holds a run"), (tmp_path, "not an empty folder")):
        with pytest.raises(InputError, match=cause):
            train(folder, recipe)
    assert outcome(tmp_path / "run") == before


def test_a_refused_run_leaves_its_folder_free(tiny, tmp_path):
    with pytest.raises(InputError, match="missing"):
        train(tmp_path, Recipe(tiny(), (str(tmp_path / "missing"),)))
    assert train(tmp_path, Recipe(tiny("paper", steps=1))).step == 1


def test_scenes_of_mixed_sizes_with_and_without_ids_train_together(tiny, tmp_path):
    scenes = [
        table5(0, 5, 40, frames=9).scene,
        table5(1, 1, 1, frames=3).scene,
        Trajectory(frame.replace(ids=None, groups=None) for frame in table5(2, 2, 30, frames=6).scene),
        refining_world()[:6],
        pushed_world(frames=8),
    ]
    for number, scene in enumerate(scenes):
        save(scene, tmp_path / "scenes" / f"{number}.gstraj")
    train(tmp_path / "run", Recipe(tiny(steps=4, batch=12), (str(tmp_path / "scenes"),)))
    assert load_network(tmp_path / "run" / "model.safetensors").config.action_size == 3


@pytest.mark.parametrize("speed", [0, 1])
def test_the_shortest_scene_trains_even_on_routes_past_its_end(speed, tiny, tmp_path):
    world = paper_world()
    save(Trajectory(world[speed * frame] for frame in range(4)), tmp_path / "short.gstraj")
    settings = tiny(steps=2, data={"routes": [[4, 4]]})
    assert math.isfinite(train(tmp_path / "run", Recipe(settings, (str(tmp_path / "short.gstraj"),))).best)


def test_fine_tuning_starts_from_the_models_weights(tiny, tmp_path):
    settings = tiny("paper", steps=1, learning_rate=0, model={"width": 48, "absolute_time": True})
    train(tmp_path, Recipe(settings, start="paper"), device="cpu")
    tuned = load_network(tmp_path / "model.safetensors").state_dict()
    for name, weight in load_model("paper", "cpu").network.named_parameters():
        assert torch.equal(tuned[name], weight)
    with pytest.raises(InputError, match=r"paper has model\.width = 48"):
        train(tmp_path / "other", Recipe(tiny("paper"), start="paper"))


def test_the_papers_learning_rate_is_torchs_cosine(tiny):
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=1e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 50, 1e-5)
    for step in range(50):
        assert learning_rate(tiny("paper", steps=50), step) == pytest.approx(schedule.get_last_lr()[0])
        optimiser.step()
        schedule.step()


def test_a_single_short_real_scene_fine_tunes(data, tiny, tmp_path):
    settings = replace(tiny(steps=2), model=load_model("default").network.config)
    recipe = Recipe(settings, (str(data / "sequences" / "tiger"),), "default", until=5)
    assert math.isfinite(train(tmp_path, recipe).best)
