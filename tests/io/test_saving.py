import subprocess
import sys

import pytest
import torch

import gsjepa
from gsjepa import InputError, Trajectory
from gsjepa.atomic import atomic_write


def test_a_folder_of_frames_keeps_times_actions_and_every_field(tmp_path, rich, assert_same):
    scene = Trajectory([rich, rich[:0], rich[:5]], [0.1, 0.2, 0.7], torch.randn(2, 3), up="+z")
    gsjepa.save(scene, tmp_path / "frames")
    read = gsjepa.open(tmp_path / "frames")
    for index in range(3):
        assert_same(read[index], scene[index])
    assert (read.times.tolist(), read.up) == (scene.times.tolist(), "+z")
    assert torch.equal(read.actions, scene.actions)
    (tmp_path / "frames/frame_00001.ply").unlink()
    assert gsjepa.open(tmp_path / "frames").times.tolist() == scene.times[::2].tolist()


def test_frames_can_go_into_the_empty_working_folder(tmp_path, cloud, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gsjepa.save([cloud()] * 2, ".")
    assert len(gsjepa.open(".")) == 2


def test_a_cancelled_save_leaves_what_was_there(tmp_path, cloud):
    def cancel(task, done, total):
        if done == 2:
            raise KeyboardInterrupt

    (tmp_path / "a.gstraj").write_text("old")
    for name in ("a.gstraj", "frames"):
        with pytest.raises(KeyboardInterrupt):
            gsjepa.save([cloud()] * 3, tmp_path / name, progress=cancel)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_killed_write_leaves_the_old_file_whole(tmp_path):
    (path := tmp_path / "a.ply").write_text("old")
    script = (
        "import os, sys; from gsjepa.atomic import atomic_write\n"
        "with atomic_write(sys.argv[1]) as path: path.write_text('new'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.read_text() == "old"


def test_a_write_goes_through_a_link_and_keeps_the_mode(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o640)
    (tmp_path / "link").symlink_to(real)
    with atomic_write(tmp_path / "link") as temporary:
        temporary.write_text("new")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o640)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.ply", "one frame"),
        ("a.spz", "cannot be written"),
        ("", "not an empty folder"),
        ("file/a.gstraj", "cannot be written"),
    ],
)
def test_what_cannot_be_saved_is_refused(tmp_path, cloud, name, cause):
    (tmp_path / "file").write_text("old")
    with pytest.raises(InputError, match=cause):
        gsjepa.save([cloud()] * 2, tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize("up", [None, "+z"])
def test_a_folder_of_one_frame_keeps_its_time(tmp_path, cloud, up):
    gsjepa.save(gsjepa.Trajectory([cloud()], [18], up=up), tmp_path)
    scene = gsjepa.open(tmp_path)
    assert (scene.times.tolist(), scene.up) == ([18], up)
