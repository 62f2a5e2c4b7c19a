import csv
from xml.etree import ElementTree

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

import gsjepa
from gsjepa.progress import silent
from gsviewer.inspection.exporting.encoding import write_movie
from gsviewer.inspection.exporting.files import write_csv
from gsviewer.inspection.tables import Column, Row, Table

ROUTE = ("--model", "constant-velocity", "--at", 3, "--partition", "2,2,1")


def decoded(path):
    if str(path).endswith(".gif"):
        with Image.open(path) as gif:
            return np.array([np.asarray(it.convert("RGB")) for it in ImageSequence.Iterator(gif)], int)
    width, height = next(reader := imageio_ffmpeg.read_frames(str(path)))["size"]
    return np.array([np.frombuffer(data, np.uint8).reshape(height, width, 3) for data in reader], int)


@pytest.mark.parametrize("name", ["-100% [a].mp4", "-100% [a].gif"])
def test_a_movie_holds_each_frame_as_its_png_does(command, folder, name):
    shared = folder, "--view", "scene", "--size", "321x201", "--parts", "bare", "--at", 11
    assert command("render", *shared, "-o", "last.png")[0] == command("render", *shared, "-o", name)[0] == 0
    frames, last = decoded(f"./{name}")[:, :201, :321], np.asarray(Image.open("last.png"), int)
    errors = np.abs(frames - last).mean((1, 2, 3))
    assert len(frames) == 12 and errors.argmin() == 11 and errors[11] < 2


def test_a_route_has_a_picture_for_each_cut_and_a_turntable_turns(command, folder):
    assert command("render", folder, *ROUTE, "--size", "480x270", "-o", "route.gif")[0] == 0
    assert len(decoded("route.gif")) == 4 and Image.open("route.gif").info["duration"] == 500
    lone = folder / "frame_0.ply", "--size", "160x90", "--rate", 1, "--parts", "bare"
    assert "Turntable" in command("render", *lone, "-o", "turn.gif")[1]
    red = [
        np.flatnonzero((it[..., 0] > 2 * it[..., 1:].max(2)).any(0)).mean() for it in decoded("turn.gif")[::3]
    ]
    assert red[0] < 70 and red[1] > 90


def test_a_movie_that_fails_leaves_the_old_file(tmp_path):
    def pictures():
        yield Image.new("RGB", (32, 32))
        raise KeyboardInterrupt

    (path := tmp_path / "movie.mp4").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_movie(pictures(), path, 10, silent)
    assert [it.read_text() for it in tmp_path.iterdir()] == ["old"]


def test_a_table_keeps_its_numbers_in_full(command, folder):
    assert command("render", folder, *ROUTE, "--what", "error against the truth", "-o", "errors.csv")[0] == 0
    with open("errors.csv", encoding="utf-8") as file:  # noqa: PTH123
        errors = {row[0]: row[1] for row in csv.reader(file)}
    assert float(errors["Static"]) == pytest.approx(5 * (0.02 + 0.05) / 3, rel=1e-5)


def test_text_that_looks_like_a_formula_stays_text(tmp_path):
    table = Table(
        "", (Column("=name", ""), Column("Angle", "", "°")), (Row(('@a,"b"', -1.5)), Row(("2+2", np.nan)))
    )
    write_csv(table, path := tmp_path / "table.csv", silent)
    rows = list(csv.reader(path.read_text("utf-8").splitlines()))
    assert rows == [["'=name", "Angle (°)"], ['\'@a,"b"', "-1.5"], ["2+2", ""]]


@pytest.mark.parametrize("name", ["forecast.gstraj", "forecast/"])
def test_a_saved_forecast_opens_with_its_ids_and_frame_numbers(command, folder, bodies, name):
    assert command("render", folder, *ROUTE, "-o", name)[0] == 0
    saved = gsjepa.open(name)
    assert saved.times.tolist() == [5, 7, 8] and saved[2].ids.equal(bodies()[0].ids)
    np.testing.assert_allclose(saved[2].means, bodies()[8].means, atol=1e-5)


def test_a_plot_is_written_as_shapes_and_words_with_no_display(folder, tmp_path, python):
    words = ["gsviewer", "render", str(folder), *map(str, ROUTE), "--what", "horizon", "-o", "plot.svg"]
    done = python(f"import sys, gsviewer.cli; sys.argv = {words}; gsviewer.cli.main()", tmp_path)
    assert done.returncode == 0, done.stderr
    tags = [element.tag.partition("}")[2] for element in ElementTree.parse(tmp_path / "plot.svg").iter()]
    assert tags.count("path") > 5 and tags.count("text") > 5 and "image" not in tags


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("-o", "x.jpg"), ".png"),
        (("-o", "x"), "folder"),
        (("-o", "x.gif", "--what", "cartwheel"), "Turntable"),
        (("-o", "x.gstraj", "--view", "scene"), "nothing to write"),
        (("-o", "x.png", "--camera", "0"), "no dataset cameras"),
        (("-o", "x.png", "--size", "99999x20"), "not a size"),
        (("-o", "scene.gstraj"), "never overwritten"),
    ],
)
def test_what_cannot_be_written_gets_one_message(command, bodies, tmp_path, arguments, cause):
    gsjepa.save(bodies(), "scene.gstraj")
    code, _, err = command("render", "scene.gstraj", "--model", "static", *arguments)
    assert code == 1 and cause in err and len(list((tmp_path / "here").iterdir())) == 1
    assert len(gsjepa.open("scene.gstraj")) == 12


def test_a_saved_view_draws_the_same_figure(command, folder):
    for arguments in (
        (folder, *ROUTE, "-o", "a.png"),
        (folder, *ROUTE, "-o", "a.gsview"),
        ("a.gsview", "-o", "b.png"),
    ):
        assert command("render", *arguments, "--size", "640x360")[0] == 0
    np.testing.assert_array_equal(Image.open("a.png"), Image.open("b.png"))


def test_a_wrong_path_to_ffmpeg_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(tmp_path / "gone"))
    with pytest.raises(gsjepa.InputError, match="IMAGEIO_FFMPEG_EXE"):
        write_movie(iter([Image.new("RGB", (32, 32))]), tmp_path / "movie.mp4", 10, silent)


def test_naming_a_file_to_write_needs_no_subcommand(command, folder):
    assert command(folder, "--view", "scene", "-o", "x.png", "--size", "64x48")[0] == 0
    assert Image.open("x.png").size == (64, 48)
