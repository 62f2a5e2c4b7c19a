import numpy as np
import pytest
import torch

import gsjepa
from gsviewer.inspection.choices import Selection
from gsviewer.inspection.palette import group_colour, ramp, rgb
from gsviewer.rendering import Lines


def after(inspector, **look):
    inspector.session.look.update(**look)
    inspector.session.jobs.wait()
    return inspector.stage.exposure.value


@pytest.mark.parametrize("view", ["scene", "paths"])
def test_pixels_have_their_groups_colours(inspect, bodies, view):
    exposure = after(inspect(bodies(), view=view), colour_by="group")
    assert exposure.scenery.legends[0].swatches == tuple((str(n), group_colour(n)) for n in (0, 1, 5))
    for drawing, picture in zip(exposure.scenery.drawings, exposure.pictures, strict=True):
        g = drawing.content.gaussians
        for label in (0, 1, 5):
            x, y = picture.camera.project(g.means[g.groups == label].mean(0))[0].astype(int)
            assert picture.rgb[y, x] == pytest.approx(255 * np.array(rgb(group_colour(label))), abs=4)


def test_tracked_groups_are_the_same_in_every_view_and_frame(inspect, bodies):
    inspector = inspect(bodies(labelled=False))
    labels = [
        drawing.content.gaussians.groups for drawing in after(inspector, colour_by="group").scenery.drawings
    ]
    inspector.choose_view("scene")
    for frame in (0, 11):
        inspector.playback.seek(frame)
        labels.append(after(inspector).scenery.drawings[0].content.gaussians.groups)
    assert len(labels[0].unique()) == 3 and all(torch.equal(labels[0], other) for other in labels)


@pytest.mark.parametrize("view", ["scene", "paths"])
def test_speed_is_distance_a_frame(inspect, bodies, view):
    scenery = after(inspect(bodies(), view=view, at=3, partition=(2, 4)), colour_by="speed").scenery
    assert scenery.legends[0].span == pytest.approx((0, 0.05), abs=1e-5)
    for drawing in scenery.drawings:
        assert drawing.colors[[0, 40, 80]] == pytest.approx(ramp()[[0, 102, 255]], abs=0.02)


def test_an_extra_column_colours_with_its_range(inspect, bodies):
    inspector = inspect(bodies(), view="scene")
    assert inspector.stage.columns.value == ("heat",)
    scenery = after(inspector, colour_by="heat").scenery
    assert scenery.legends[0].span == pytest.approx((0.01, 0.99))
    assert scenery.drawings[0].colors[[0, -1]] == pytest.approx(ramp()[[0, -1]])


@pytest.mark.parametrize(
    ("look", "bodies_left"), [({"hidden": frozenset({1})}, {0, 2}), ({"isolated": 5}, {2})]
)
def test_hidden_groups_are_not_drawn(inspect, bodies, look, bodies_left):
    for picture in after(inspect(bodies()), **look).pictures:
        assert set(picture.rows[picture.rows >= 0] // 40) == bodies_left


def test_trails_follow_only_what_moves(inspect, bodies):
    overlays = after(inspect(bodies(), view="scene", at=9), trails=True).scenery.drawings[0].overlays
    (lines,) = (overlay for overlay in overlays if isinstance(overlay, Lines))
    steps = (lines.ends - lines.starts).round(4)
    assert len(steps) == 80 * 8 and np.unique(steps, axis=0) == pytest.approx(
        np.array([[0, -0.05, 0], [0, 0.02, 0]])
    )


def test_the_selection_follows_its_id_when_rows_are_shuffled(inspect, bodies):
    orders = [torch.randperm(120, generator=torch.Generator().manual_seed(seed)) for seed in range(12)]
    inspector = inspect(
        gsjepa.Trajectory(g[order] for g, order in zip(bodies(), orders, strict=True)), view="scene"
    )
    inspector.session.selection.set(Selection(row=7))
    inspector.session.jobs.wait()
    inspector.playback.seek(5)
    assert orders[5][after(inspector).scenery.drawings[0].selected] == orders[0][7]


def test_a_broken_frame_is_named_and_the_others_play(inspect, folder):
    (folder / "frame_2.ply").write_bytes(b"ply\n")
    inspector = inspect(folder, view="scene", colour_by="speed")
    inspector.playback.seek(2)
    assert "frame_2.ply" in after(inspector).scenery.drawings[0].pane.message
    inspector.playback.advance()
    assert after(inspector).pictures[0].rgb.std() > 10


@pytest.mark.parametrize("view", ["scene", "paths"])
def test_a_click_on_a_labelled_gaussian_draws_once(inspect, bodies, view):
    inspector, drawn = inspect(bodies(), view=view), []
    stage = inspector.stage
    rows = stage.exposure.value.pictures[0].rows
    down, right = np.argwhere(rows >= 80).mean(0)
    stage.exposure.changed.connect(lambda: drawn.append(stage.exposure.value.scenery.selection))
    stage.pick(0, right / rows.shape[1], down / rows.shape[0])
    inspector.session.jobs.wait()
    assert [(it.group, it.id - it.row) for it in drawn] == [(5, 100)]
