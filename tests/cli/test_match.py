import csv
import json

import pytest
from scipy.sparse import load_npz
from typer.testing import CliRunner

import gsjepa
from gsjepa.cli.app import app
from gsjepa.worlds.stress import stress_pair


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def pair(tmp_path):
    gsjepa.save(stress_pair(), tmp_path / "pair.gstraj")
    return tmp_path / "pair.gstraj"


def test_match_writes_a_row_for_each_event_and_the_plan(pair, tmp_path):
    report = json.loads(
        run("match", pair, "--json", "--events", tmp_path / "e.csv", "--plan", tmp_path / "p.npz")
    )
    assert report["events"] == {"split": 2, "merge": 2, "birth": 2, "death": 2}
    rows = list(csv.DictReader((tmp_path / "e.csv").read_text().splitlines()))
    assert [len(row["targets"].split()) for row in rows if row["kind"] == "split"] == [2, 2] and len(
        rows
    ) == 8
    assert load_npz(tmp_path / "p.npz").shape == (30, 24)
    printed = run("match", pair, pair, "--at", 0, "--to", 1)
    assert "merge" in printed and "From frame 0 of pair" in printed and "To frame 1 of pair" in printed


def test_match_asks_which_frame_of_a_sequence(pair):
    with pytest.raises(gsjepa.InputError, match="choose one with --at"):
        run("match", pair, pair)


def test_track_writes_ids_and_lineage(pair, tmp_path):
    frames = json.loads(run("track", pair, "-o", tmp_path / "out.gstraj", "--json"))["frames"]
    assert [frame["new_ids"] for frame in frames] == [30, 6]
    tracked = gsjepa.open(tmp_path / "out.gstraj")[1]
    assert tracked.ids.min() >= 0 and (tracked.extras["parent_b"] >= 0).sum() == 2


def test_track_takes_listed_frames_and_writes_the_same_to_a_folder(pair, tmp_path):
    gsjepa.save(gsjepa.open(pair), tmp_path / "frames")
    run("track", *sorted((tmp_path / "frames").glob("*.ply")), "-o", tmp_path / "out")
    expected = gsjepa.track(gsjepa.open(tmp_path / "frames"))
    assert [f.ids.tolist() for f in gsjepa.open(tmp_path / "out")] == [f.ids.tolist() for f in expected]


def test_reproduce_prints_the_tables_beside_the_paper():
    report = json.loads(run("reproduce", "correspondence", "--quick", "--json"))
    figures = {(figure["measure"], figure["matcher"]): figure for figure in report["figures"]}
    assert {figure["table"] for figure in report["figures"]} == {"Table 4", "Table 10", "Table 11"}
    assert figures["permutation lineage", "Index"]["mean"] < 0.2
    assert (
        figures["mixed event F1", "Hybrid, our default"]["mean"]
        > 0.9
        > figures["mixed event F1", "Hybrid"]["paper"]
    )
    assert all(f["interval"][0] - 1e-9 <= f["mean"] <= f["interval"][1] + 1e-9 for f in report["figures"])
