import csv
import json

import pytest
from torch.testing import assert_close
from typer.testing import CliRunner

import gsjepa
from gsjepa.cli.app import app
from gsjepa.worlds.catalogue import WORLDS
from gsjepa.worlds.table5 import table5


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_table_5_worlds_take_any_size_noise_seed_and_count(tmp_path):
    sizes = "--groups", 5, "--per-group", 2, "--frames", 7, "--noise", 0.01
    run("generate", "table5", "-o", tmp_path / "worlds", "--count", 2, "--seed", 8, *sizes)
    for seed, path in zip((8, 9), sorted((tmp_path / "worlds").iterdir()), strict=True):
        written, expected = gsjepa.open(path), table5(seed, 5, 2, 7, 0.01).scene
        assert len(written) == 7
        assert_close(written[6].columns(), expected[6].columns())


@pytest.mark.parametrize("world", WORLDS)
def test_every_world_is_written_with_its_truth(world, tmp_path):
    run("generate", world, "-o", tmp_path / "world.gstraj")
    scene = gsjepa.open(tmp_path / "world.gstraj")
    assert scene[3].ids is not None and scene[3].groups is not None
    assert (scene.actions is not None) == (world == "pushed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tabel5"], "no world named tabel5"),
        (["mixed", "--groups", 2], "takes no --groups"),
        (["demo", "--count", 2], "only one demo"),
        (["--groups", 10**5, "--per-group", 10**5, "-o", "huge.gstraj"], "at most"),
        (["--count", 2, "-o", "."], "not a new or empty folder"),
        ([], "exists already"),
    ],
)
def test_generate_refuses_what_it_cannot_do(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table5.gstraj").write_text("mine")
    with pytest.raises(gsjepa.InputError, match=message):
        run("generate", *arguments)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_table_csv_and_json_say_what_compare_says(tmp_path):
    gsjepa.save(scene := table5(4).scene, tmp_path / "world.gstraj")
    arguments = "evaluate", "paper", tmp_path / "world.gstraj", "--at", 6, "--partition", "2+4"
    fde = gsjepa.compare(gsjepa.load_model("paper"), scene, 6, (2, 4)).fde
    (record,) = json.loads(run(*arguments, "--json"))["routes"]
    _, row = csv.DictReader(run(*arguments, "--csv").splitlines())
    assert {name: record[name] for name in fde} == pytest.approx(fde)
    assert {name: float(row[name]) for name in fde} == pytest.approx(fde)
    assert float(row["segment_accumulated"]) == pytest.approx(fde["composed"])
    table = run(*arguments)
    assert all(f"{error:.4g}" in table for error in fde.values())
