import json
import sys

import pytest

import gsjepa
from gsjepa.cli import main
from gsjepa.worlds.table5 import table5


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    gsjepa.save(table5(0).scene, tmp_path / "[bold]walk.gstraj")
    (tmp_path / "notes.txt").write_text("not a scene")
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        monkeypatch.setattr(
            sys, "argv", ["gsjepa", "compare", *arguments.replace("SCENE", "[bold]walk.gstraj").split()]
        )
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_json_holds_what_python_gives(run):
    code, output, _ = run("SCENE --at 9 --partition 4,4 --device cpu --json")
    expected = gsjepa.compare(gsjepa.load_model(device="cpu"), table5(0).scene, 9, (4, 4))
    report = json.loads(output)
    assert code == 0
    assert report["fde"] == pytest.approx(expected.fde)
    assert [group["se3_disagreement"] for group in report["groups"]] == pytest.approx(
        expected.se3_disagreement.tolist()
    )


def test_the_table_names_the_scene_and_the_baselines(run):
    code, output, _ = run("SCENE --model static --at 20 --partition 2+4")
    assert code == 0
    assert all(text in output for text in ("[bold]walk", "constant velocity", "past the last frame"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.ply", "missing.ply"),
        ("notes.txt", "notes.txt"),
        ("SCENE --at 24", "no frame 24"),
        ("SCENE --at 0", "too little history"),
        ("SCENE --partition 2,0", "step of 0"),
        ("SCENE --partition -2,4", "step of -2"),
        ("SCENE --model nothing", "no model named nothing"),
        ("SCENE --device tpu", "tpu"),
    ],
)
def test_bad_input_gets_one_line_and_a_failing_exit(run, arguments, cause):
    code, output, errors = run(f"{arguments} --json")
    assert (code, output) == (1, "")
    assert cause in errors and errors.count("\n") == 1


def test_frames_that_a_shell_has_listed_are_one_scene(run, tmp_path):
    gsjepa.save(table5(0).scene, tmp_path / "frames")
    listed = " ".join(f"frames/{path.name}" for path in sorted(tmp_path.glob("frames/*.ply")))
    reports = [json.loads(run(f"{scene} --model static --json")[1]) for scene in (listed, "frames")]
    assert reports[0]["fde"] == reports[1]["fde"]


def test_what_a_model_prints_stays_out_of_the_json(run, tmp_path):
    (tmp_path / "chatty.py").write_text(
        "import gsjepa\nprint('loading weights')\nmodel = gsjepa.load_model('static')"
    )
    _, output, errors = run("SCENE --model chatty:model --json")
    assert json.loads(output)["model"] == "static" and "loading weights" in errors
