import json
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from gsjepa import InputError
from gsjepa.model.catalogue import checkpoint_path
from gsjepa.progress import silent
from gsviewer.inspection.choices import Options, Selection
from gsviewer.inspection.exporting.files import view_export
from gsviewer.inspection.headless import settled
from gsviewer.inspection.saved_view import read_view

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "version_1.gsview"


def pictures(inspector):
    inspector.session.jobs.wait()
    return [picture.rgb for picture in inspector.stage.exposure.value.pictures if picture]


def edited(path, **changes):
    path.write_text(json.dumps(json.loads(VERSION_1.read_text()) | changes))
    return path


@pytest.mark.parametrize("view", ["scene", "paths", "correspondence"])
def test_a_saved_view_gives_the_same_picture_after_its_folder_moves(inspect, folder, tmp_path, view):
    first = inspect(folder, "static", at=3, partition=(2, 2), view=view)
    first.session.frame.set(5)
    first.navigation.turn(40, 10)
    first.session.look.update(style="ellipsoids", colour_by="heat", hidden=frozenset({0}), size=0.7)
    first.session.selection.set(Selection(group=5))
    before = pictures(first)
    view_export(first).write(tmp_path / "figures" / "one.gsview", silent)
    (moved := tmp_path / "elsewhere").mkdir()
    for name in ("frames", "figures"):
        shutil.move(tmp_path / name, moved)
    second = inspect(moved / "figures" / "one.gsview", None)
    assert second.view.value.name == view and second.session.frame.value == 5
    np.testing.assert_array_equal(pictures(second), before)


def test_a_view_that_moves_alone_still_finds_what_lay_outside_its_folder(inspect, folder, tmp_path):
    checkpoint = Path(shutil.copy(checkpoint_path("default"), tmp_path))
    view_export(inspect(folder, checkpoint)).write(tmp_path / "figures" / "one.gsview", silent)
    (deeper := tmp_path / "a" / "b").mkdir(parents=True)
    shutil.move(tmp_path / "figures", deeper)
    options = read_view(deeper / "figures" / "one.gsview", None, Options()).options
    assert (options.scene, options.model) == (folder, str(checkpoint))


def test_a_pattern_is_found_in_a_folder_with_brackets(inspect, folder, tmp_path):
    (take := tmp_path / "take [2]").mkdir()
    shutil.move(folder, take)
    path = edited(take / "one.gsview", scene={"$path": "frames/*.ply"})
    assert inspect(path, None).session.length == 12


def test_version_1_opens(inspect, folder):
    session = (inspector := inspect(shutil.copy(VERSION_1, folder.parent), None)).session
    request, look = session.forecasting.request.value, session.look.value
    assert (request.model.name, request.at, request.partition) == ("static", 3, (2, 2))
    assert (inspector.view.value.name, session.frame.value, session.selection.value.group) == ("paths", 5, 5)
    assert (look.style, look.hidden, look.theme.name) == ("ellipsoids", {0}, "light")
    assert (session.orbit.value.azimuth, session.orbit.value.up) == (1.0, "+y")


def test_an_option_replaces_what_was_saved_even_where_it_is_the_usual_one(inspect, folder):
    saved = json.loads(VERSION_1.read_text())["look"] | {"style": "ellipsoids", "colour_by": "group"}
    path = edited(folder.parent / "one.gsview", look=saved)
    session = inspect(path, None, style="Splats", colour_by="appearance", up="Z").session
    look = session.look.value
    assert (look.style, look.colour_by, session.orbit.value.up) == ("splats", "appearance", "+z")


def test_options_take_the_place_of_what_was_saved(inspect, folder):
    session = inspect(shutil.copy(VERSION_1, folder.parent), "constant-velocity", at=4, theme="dark").session
    assert session.forecasting.request.value.model.name == "constant-velocity" and session.frame.value == 8
    assert (session.look.value.theme.name, session.look.value.style) == ("dark", "ellipsoids")


@pytest.mark.parametrize("model", ["planted:model", {"$model": "planted:model"}, {"$code": "planted:model"}])
def test_a_saved_view_never_imports_code(inspect, folder, tmp_path, monkeypatch, model):
    (tmp_path / "planted.py").write_text("import gsjepa\nmodel = gsjepa.load_model('static')\n")
    monkeypatch.syspath_prepend(tmp_path)
    path = edited(tmp_path / "view.gsview", model=model)
    with pytest.raises(InputError, match="planted:model"), settled(Options(path), silent):
        pass
    inspector = inspect(folder)
    inspector.open(path)
    assert pictures(inspector) and "planted:model" in inspector.session.notice.value.text
    state = read_view(edited(tmp_path / "other.gsview", state={"rival": [model]}), None, Options()).state
    assert state == {"rival": [None]} and "planted" not in sys.modules
    assert pictures(inspect(path, "planted:model")) and sys.modules.pop("planted")


def test_a_moved_scene_is_named_and_can_be_given(inspect, folder, tmp_path):
    path, new = edited(tmp_path / "view.gsview"), folder.rename(tmp_path / "new")
    with pytest.raises(InputError, match="frames, which is not there"), settled(Options(path), silent):
        pass
    assert inspect([path, new], None).session.frame.value == 5


def test_a_scene_in_memory_cannot_be_named(inspect, bodies, tmp_path):
    with pytest.raises(InputError, match=r"gsjepa\.save"):
        view_export(inspect(bodies())).write(tmp_path / "view.gsview", silent)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "newer"),
        ({"format": "other"}, "not a saved view"),
        ({"orbit": {"distance": float("nan")}}, "orbit"),
        ({"orbit": {"target": [0, float("inf"), 0]}}, "orbit"),
        ({"view": "sideways"}, "view"),
        ({"scene": {"$demo": "nothing"}}, "no scene"),
        ({"partition": [0]}, "step of 0"),
    ],
)
def test_a_faulty_view_is_refused_with_the_cause(folder, tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        read_view(edited(tmp_path / "view.gsview", **changes), None, Options())


def test_a_view_changed_at_any_byte_opens_or_is_refused(folder, tmp_path):
    chance, whole, refused = random.Random(0), VERSION_1.read_bytes(), 0
    for _ in range(300):
        place = chance.randrange(len(whole))
        tail = chance.choice([b"", bytes([chance.choice(b'0-9e"{[,x\xff')]) + whole[place + 1 :]])
        (path := tmp_path / "view.gsview").write_bytes(whole[:place] + tail)
        try:
            read_view(path, None, Options()).orbit.camera(8, 8)
        except InputError:
            refused += 1
    assert 150 < refused < 300
