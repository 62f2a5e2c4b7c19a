import json

import pytest
from typer.testing import CliRunner

import gsjepa
from gsjepa import InputError
from gsjepa.cli.app import app


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture
def walk(tmp_path, rich):
    gsjepa.save([rich, rich[:0], rich[:5], rich], tmp_path / "walk")
    return tmp_path / "walk"


def test_info_tells_of_empty_and_broken_frames(walk):
    (walk / "frame_00003.ply").write_text("ply\n")
    report = json.loads(run("info", walk, "--json"))
    assert (report["frames"], report["gaussians"]) == (4, {"first": 20, "fewest": 0, "most": 20})
    assert (report["sh_degree"], report["ids"], report["groups"]) == (2, True, 3)
    text = run("info", walk)
    assert "Note (frame 1): This frame is empty" in text
    assert "Frame 3 is broken" in text
    assert "frame_00003.ply" in text


def test_convert_there_and_back(tmp_path, walk, rich, assert_same):
    run("convert", *sorted(walk.iterdir()), tmp_path / "a.gstraj")
    run("convert", tmp_path / "a.gstraj", "-o", tmp_path / "back", "--frames", "2:")
    run("convert", tmp_path / "back", tmp_path / "last.ply", "--frames", "-1")
    assert gsjepa.open(tmp_path / "back").times.tolist() == [2, 3]
    assert_same(gsjepa.open(tmp_path / "last.ply")[0], rich)


def test_convert_never_overwrites_an_input(tmp_path, walk):
    first, second, *_ = paths = sorted(walk.iterdir())
    before = [path.read_bytes() for path in paths]
    (tmp_path / "link.ply").symlink_to(second)
    for arguments in ([first, first], [walk, second], [walk, tmp_path / "link.ply"], [walk, walk], paths):
        with pytest.raises(InputError, match=r"an input|one more input|not an empty folder"):
            run("convert", *arguments, "--frames", "0")
    assert [path.read_bytes() for path in sorted(walk.iterdir())] == before


@pytest.mark.parametrize("frames", ["9", "3:1", "first", "::0"])
def test_convert_refuses_frames_that_are_not_there(tmp_path, walk, frames):
    with pytest.raises(InputError, match=f"--frames {frames}"):
        run("convert", walk, tmp_path / "a.gstraj", "--frames", frames)
