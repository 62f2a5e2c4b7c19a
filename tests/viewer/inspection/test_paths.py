import numpy as np
import pytest

import gsjepa


def titles(inspector):
    return [(d.pane.title, d.pane.subtitle) for d in inspector.stage.exposure.value.scenery.drawings]


def test_a_sequence_opens_on_its_comparison(inspect, bodies):
    inspector = inspect(bodies(), at=3, partition=(2, 2, 4))
    assert titles(inspector) == [("Direct", "+8"), ("Composed", "2+2+4"), ("Truth", "frame 11")]
    direct, composed, truth = (p.rgb.astype(int) for p in inspector.stage.exposure.value.pictures)
    # Constant velocity is exact here.
    assert truth.std() > 10 and np.abs(composed - truth).max() <= 2 and np.abs(direct - truth).max() <= 2


def test_the_tables_point_to_a_planted_fault(inspect, bodies, faulty):
    groups, errors = inspect(bodies(), faulty, at=3, partition=(1, 1, 2)).view.value.tables()
    label, _, angle, shift = groups.rows[0].cells
    assert (label, angle, shift) == (1, pytest.approx(20, abs=1e-3), pytest.approx(0.2, abs=1e-5))
    assert all(row.cells[1] < 1e-5 for row in groups.rows[1:])
    by_name = {row.cells[0]: row.cells[1] for row in errors.rows}
    assert by_name["Static"] == pytest.approx(4 * (0 + 0.02 + 0.05) / 3, rel=1e-4)
    assert by_name["Const. velocity"] < 1e-5 < by_name["Direct"] < by_name["Composed"]


def test_playing_steps_through_the_route(inspect, bodies):
    inspector = inspect(bodies(), at=3, partition=(2, 1, 3))
    seen = []
    for _ in range(5):
        inspector.playback.advance()
        inspector.session.jobs.wait()
        seen.append([subtitle for _, subtitle in titles(inspector)[1:]])
    assert seen == [
        ["context frame 3", "frame 3"],
        ["2", "frame 5"],
        ["2+1", "frame 6"],
        ["2+1+3", "frame 9"],
        ["context frame 3", "frame 3"],
    ]


def test_a_route_past_the_end_has_no_truth_and_says_so(inspect, bodies):
    inspector = inspect(bodies(), at=10, partition=(4, 4))
    exposure = inspector.stage.exposure.value
    assert [picture is not None for picture in exposure.pictures] == [True, True, False]
    assert "no truth" in exposure.scenery.drawings[2].pane.message
    assert "no truth" in inspector.view.value.tables()[1].empty
    inspector.choose_view("scene")
    inspector.session.jobs.wait()
    assert titles(inspector) == [("bodies", "frame 11")]


def test_a_failed_forecast_says_why_and_recovers(inspect, bodies):
    inspector = inspect(bodies())
    for at, failed in ((0, True), (4, False)):
        inspector.session.forecasting.request.update(at=at)
        inspector.session.jobs.wait()
        direct, _, truth = inspector.stage.exposure.value.scenery.drawings
        assert ("too little history" in direct.pane.message) == failed and truth.content


def test_a_scene_that_cannot_be_forecast_still_plays(inspect, bodies):
    frames = list(bodies())
    frames[7] = frames[7][:0]  # the default context frame
    inspector = inspect(gsjepa.Trajectory(frames), None)
    assert inspector.view.value.name == "scene" and inspector.playback.can_play
    assert "Showing the scene alone" in inspector.session.notice.value.text


def test_one_frame_shows_and_says_what_a_forecast_needs(inspect, bodies):
    inspector = inspect(bodies()[0])
    assert inspector.view.value.name == "scene" and inspector.stage.exposure.value.pictures[0].rgb.std() > 10
    assert "open a sequence" in inspector.view.value.summary()
