import sys

import numpy as np
import pytest
from PIL import Image


def test_render_draws_each_body_in_each_of_three_panes(command, folder):
    code, out, _ = command(
        "render",
        folder,
        "-o",
        "x.png",
        "--model",
        "static",
        "--at",
        3,
        "--partition",
        "2,2",
        "--size",
        "900x500",
    )
    image = np.asarray(Image.open("x.png")).astype(int)
    assert code == 0 and image.shape == (500, 900, 3)
    for pane in np.split(image, 3, axis=1):
        assert all((np.abs(pane - 255 * colour).max(2) < 20).sum() > 100 for colour in np.eye(3))
    assert "0.0933" in out  # four frames of the bodies' mean speed


def test_with_no_display_it_writes_a_new_png_and_says_so(command, folder, tmp_path):
    (kept := tmp_path / "here" / "gsviewer.png").write_text("mine")
    code, out, _ = command(*sorted(folder.iterdir()), "--model", "constant-velocity")
    assert code == 0 and "no display" in out and "gsviewer-2.png" in out and "Const. velocity" in out
    assert kept.read_text() == "mine" and Image.open("gsviewer-2.png").size == (1920, 1080)


@pytest.mark.parametrize("subcommand", [(), ("render", "-o", "x.png")])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("nowhere",), "nowhere"),
        (("SCENE", "--at", 12), "no frame 12"),
        (("SCENE", "--at", -1, "--view", "scene"), "no frame -1"),
        (("SCENE", "--at", 0, "--model", "constant-velocity"), "too little history"),
        (("SCENE", "--partition", "2,0"), "step of 0"),
        (("SCENE", "--model", "nonsense"), "nonsense"),
        (("SCENE", "--device", "abacus"), "abacus"),
        (("SCENE", "--view", "sideways"), "sideways"),
        (("SCENE", "--up", "north"), "north"),
        (("SCENE", "--colour-by", "mood", "--view", "scene"), "heat"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(
    command, folder, tmp_path, subcommand, arguments, cause
):
    code, out, err = command(*subcommand, *(folder if word == "SCENE" else word for word in arguments))
    assert code == 1 and not out and cause in err and len(err.splitlines()) == 1
    assert not list((tmp_path / "here").iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_dead_display_is_found_without_aborting(tmp_path, python):
    code = "from gsviewer.ui.display import why_no_display; print(why_no_display())"
    assert "no usable display" in python(code, tmp_path, DISPLAY=f"{tmp_path}/gone:0").stdout
    assert python(code, tmp_path, QT_QPA_PLATFORM="offscreen").stdout == "None\n"


def test_the_window_shows_before_torch_loads(tmp_path, python):
    code = """
import sys, gsviewer, gsviewer.cli.app
window = gsviewer.show(block=False)
print(window.isVisible(), sorted({"torch", "numba", "scipy"} & set(sys.modules)))
"""
    assert python(code, tmp_path, QT_QPA_PLATFORM="offscreen").stdout == "True []\n"
