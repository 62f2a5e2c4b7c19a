import json
import sys

import pytest
import torch
from safetensors.torch import save_file

from gsjepa import Forecaster, InputError, compare, load_model
from gsjepa.model import bundled_models
from gsjepa.model.catalogue import checkpoint_path
from gsjepa.model.checkpoint import save_network
from gsjepa.worlds.table5 import table5


@pytest.mark.parametrize("name", bundled_models())
def test_every_bundled_name_is_a_model(name):
    model = load_model(name)
    assert isinstance(model, Forecaster)
    assert model.name == name


def test_the_default_checkpoint_is_small():
    assert checkpoint_path("default").stat().st_size < 10e6


def test_a_checkpoint_and_its_run_forecast_as_the_network_did(stirred, tmp_path):
    network, scene = stirred(context=5, existence=True), table5(0).scene
    save_network(network, tmp_path / "model.safetensors")
    expected = compare(network.forecaster("saved"), scene, 7, (2, 2)).composed.means
    for path in (tmp_path, str(tmp_path / "model.safetensors")):
        assert torch.equal(compare(load_model(path, "cpu"), scene, 7, (2, 2)).composed.means, expected)


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"version": 99}, "newer"),
        ({"format": "something else"}, "not a gsjepa checkpoint"),
        ({"config": {}}, "do not fit"),
        ({"config": {"width": 10**9}}, "do not fit"),
        ({"config": {"architecture": "os:system"}}, "no architecture"),
    ],
)
def test_a_foreign_checkpoint_is_refused_by_name(tmp_path, details, cause):
    metadata = {"gsjepa": json.dumps({"format": "gsjepa-checkpoint", "version": 1} | details)}
    save_file({"weight": torch.zeros(1)}, tmp_path / "odd.safetensors", metadata)
    with pytest.raises(InputError, match=f"odd.safetensors.*{cause}"):
        load_model(tmp_path / "odd.safetensors")


def test_a_pickle_or_a_cut_file_is_refused(tmp_path):
    torch.save({"weight": torch.zeros(1)}, tmp_path / "model.pt")
    (tmp_path / "cut.safetensors").write_bytes(checkpoint_path("default").read_bytes()[:100_000])
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="not a gsjepa checkpoint, or was cut short"):
            load_model(path)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match=r"defualt.*default.*constant-velocity"):
        load_model("defualt")


@pytest.mark.parametrize("device", ["tpu", "cuda:99", "cpu:x"])
def test_a_missing_device_is_named(device):
    with pytest.raises(InputError, match=f"{device} is not available"):
        load_model("static", device)


def test_a_users_model_is_imported_from_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "my_forecasts.py").write_text(
        "class Mine:\n    context = 3\n    encode = advance = print\nready = Mine()\nnumber = 3\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])
    assert load_model("my_forecasts:Mine").context == load_model("my_forecasts:ready").context == 3
    for name in ("my_forecasts:number", "my_forecasts:missing", "no_such_module:Mine"):
        with pytest.raises(InputError, match=name):
            load_model(name)


@pytest.mark.parametrize(
    ("name", "advice"),
    [("mine.py", "mine:YourClass"), ("mine.py:Mine", "mine:Mine"), ("models/mine.py:Mine", "mine:Mine")],
)
def test_a_python_file_is_told_how_to_name_its_model(name, advice):
    with pytest.raises(InputError, match=f"Write {advice},"):
        load_model(name)
