import json
import threading
from collections import Counter

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import gsjepa
from gsjepa.io import opening
from gsjepa.tracking import tracker
from gsviewer import rendering
from gsviewer.inspection.palette import rgb


def show(inspector, frame):
    inspector.session.frame.set(frame)
    inspector.session.jobs.wait()
    return inspector.stage.scenery.drawings[0]


@pytest.fixture
def matched(monkeypatch):
    """The calls that match one frame to another."""
    calls, real = [], tracker.match_step
    monkeypatch.setattr(tracker, "match_step", lambda *given: calls.append(given) or real(*given))
    return calls


@pytest.mark.parametrize("colour_by", ["appearance", "group"])
def test_broken_frames_are_named_and_the_others_play(inspect, bodies, tmp_path, colour_by):
    gsjepa.save(bodies(labelled=False), folder := tmp_path / "frames")
    for broken in (0, 7):  # the first, and the one that the camera is aimed at
        (folder / f"frame_{broken:05}.ply").write_bytes(b"ply\n")
    inspector = inspect(folder, view="scene", colour_by=colour_by)
    (folder / "frame_00010.ply").unlink()
    for frame in range(12):
        drawing = show(inspector, frame)
        assert (
            (f"frame_{frame:05}.ply" in drawing.pane.message)
            == (frame in (0, 7, 10))
            == (not drawing.content)
        )


def test_playing_reads_the_next_frames_before_they_are_shown(inspect, folder, monkeypatch):
    inspector, real, read = inspect(folder, view="scene", at=2), opening._read_frame, Counter()
    monkeypatch.setattr(opening, "_read_frame", lambda path: read.update([path.name]) or real(path))
    inspector.playback.toggle()
    inspector.session.jobs.wait()
    assert set(read) == {"frame_3.ply", "frame_4.ply", "frame_5.ply"} and inspector.session.frame.value == 2
    inspector.playback.advance()
    inspector.session.jobs.wait()
    assert read["frame_6.ply"] == max(read.values()) == 1


def test_scrubbing_back_tracks_nothing_again(inspect, bodies, matched):
    inspector = inspect(bodies(60, labelled=False), view="scene", at=7, colour_by="group")
    groups = show(inspector, 7).content.gaussians.groups
    for frame in (59, 0):
        show(inspector, frame)
    tracked = len(matched)
    for frame in (30, 8, 58, 3, 59):
        assert show(inspector, frame).content.gaussians.groups.equal(groups)
    assert 59 <= tracked == len(matched) <= 70


def test_tracking_shows_progress_and_goes_on_from_where_it_was_cancelled(
    inspect, bodies, matched, monkeypatch
):
    inspector = inspect(bodies(60, labelled=False), view="scene", at=7, colour_by="group")
    jobs, real, slow = inspector.session.jobs, tracker.match_step, threading.Event()
    monkeypatch.setattr(tracker, "match_step", lambda *given: (slow.wait(0.03) and None) or real(*given))
    jobs.changed.connect(
        stop := lambda: jobs.activity and jobs.activity.done >= 5 and seen.append(jobs.activity)
    )
    seen = []
    matched.clear()
    inspector.session.frame.set(59)
    jobs.wait(lambda *_: seen and jobs.cancel())
    jobs.changed.disconnect(stop)
    assert (seen[0].task, seen[0].total) == ("Tracking frames", 52) and len(matched) < 52
    slow.set()
    assert show(inspector, 58).content and len(matched) == 51


@pytest.fixture
def trained(bodies, tmp_path):
    """A scene beside two cameras, which are rolled, off centre and of unequal focal lengths."""
    gsjepa.save(bodies()[0], path := tmp_path / "scene.ply")
    cameras = []
    for name, turns in (("<b>left", (170, 20, 0)), ("right", (200, -35, 10))):
        rotation = Rotation.from_euler("zyx", turns, degrees=True).as_matrix()
        lens = {"fx": 300, "fy": 320, "cx": 290, "cy": 110, "width": 600, "height": 200}
        pose = {"rotation": rotation.tolist(), "position": (-7 * rotation[:, 2]).tolist()}
        cameras.append({"img_name": name} | lens | pose)
    (tmp_path / "cameras.json").write_text(json.dumps(cameras))
    return path


def test_a_dataset_camera_gives_the_training_view_until_the_camera_moves(inspect, trained, bodies):
    inspector = inspect(trained)
    session, view = inspector.session, gsjepa.io.dataset_views(trained)[1]
    for _ in range(2):
        inspector.navigation.step_camera(1)
    session.jobs.wait()
    camera = rendering.Camera(view.viewmat, view.K, 600, 200)
    expected = rendering.render(
        gsjepa.open(trained)[0], camera, background=rgb(session.look.value.theme.canvas)
    )
    assert (expected.rows >= 0).sum() > 1000
    np.testing.assert_array_equal(inspector.stage.exposure.value.pictures[0].rgb, expected.rgb)
    inspector.navigation.zoom(1 + 1e-9)
    level = session.camera(600, 200)
    assert session.dataset_camera.value is None
    np.testing.assert_allclose(
        [level.position, level.viewmat[2, :3]], [camera.position, view.viewmat[2, :3]], atol=1e-6
    )
