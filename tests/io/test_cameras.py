import json

import numpy as np
import pytest
from PIL import Image

import gsjepa
from gsjepa.io import dataset_views

# At (0, -4, 1), looking along +y, with +z up.
OPENCV = {"position": [0, -4, 1], "rotation": [[1, 0, 0], [0, 0, 1], [0, -1, 0]]}
OPENGL = [[1, 0, 0, 0], [0, 0, -1, -4], [0, 1, 0, 1], [0, 0, 0, 1]]
FILES = {
    "cameras.json": [
        {"id": 0, "img_name": "r_0", "width": 200, "height": 100, "fx": 100, "fy": 100} | OPENCV
    ],
    "transforms.json": {
        "w": 200,
        "h": 100,
        "frames": [{"file_path": "r_0", "fl_x": 100, "transform_matrix": OPENGL}],
    },
    "transforms_train.json": {
        "camera_angle_x": np.pi / 2,
        "frames": [{"file_path": "./r_0", "transform_matrix": OPENGL}],
    },
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("opened", ["", "point_cloud/iteration_7000/point_cloud.ply"])
def test_views_project_as_the_dataset_does_and_set_the_up_axis(tmp_path, cloud, name, opened):
    gsjepa.save(cloud(), tmp_path / "point_cloud/iteration_7000/point_cloud.ply")
    (tmp_path / name).write_text(json.dumps(FILES[name]), "utf-8-sig")
    Image.new("RGB", (200, 100)).save(tmp_path / "r_0.png")
    (view,) = dataset_views(tmp_path / opened)
    assert (view.name, view.width, view.height) == ("r_0", 200, 100)
    right_and_above = view.K @ (view.viewmat @ [1, 0, 2, 1])[:3]
    np.testing.assert_allclose(right_and_above, 4 * np.array([125, 25, 1]))
    assert gsjepa.open(tmp_path / opened).up == "+z"


@pytest.mark.parametrize("text", ["", "{", "[1]", "{}", json.dumps([FILES["cameras.json"][0] | {"fx": 0}])])
def test_a_bad_file_of_cameras_is_only_a_note(tmp_path, cloud, text):
    gsjepa.save(cloud(), tmp_path / "a.ply")
    (tmp_path / "cameras.json").write_text(text)
    scene = gsjepa.open(tmp_path / "a.ply")
    assert scene.up is None
    assert "cameras.json" in scene[0].notes[0]
    assert not dataset_views(tmp_path)


def test_cameras_of_an_unrelated_folder_above_are_not_taken(tmp_path, cloud):
    gsjepa.save(cloud(), tmp_path / "downloads/a.ply")
    (tmp_path / "cameras.json").write_text(json.dumps(FILES["cameras.json"]))
    assert not dataset_views(tmp_path / "downloads/a.ply")


def test_a_camera_that_lost_its_tracking_does_not_cost_the_others(tmp_path, cloud):
    gsjepa.save(cloud(), tmp_path / "a.ply")
    (camera,) = FILES["cameras.json"]
    lost = camera | {"img_name": "lost", "position": [-np.inf] * 3}
    (tmp_path / "cameras.json").write_text(json.dumps([lost, camera]))
    assert [view.name for view in dataset_views(tmp_path)] == ["r_0"]
