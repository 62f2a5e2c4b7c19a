import json

import numpy as np
import pytest

import gsjepa
from gsviewer.inspection.views.paths.sweeps import ROUTES


def titles(inspector):
    return [(d.pane.title, d.pane.subtitle) for d in inspector.stage.exposure.value.scenery.drawings]


def test_a_sequence_opens_on_its_comparison(inspect, bodies):
    inspector = inspect(bodies(), at=3, partition=(2, 2, 4))
    assert titles(inspector) == [("Direct", "+8"), ("Composed", "2+2+4"), ("Truth", "frame 11")]
    direct, composed, truth = (p.rgb.astype(int) for p in inspector.stage.exposure.value.pictures)
    # Constant velocity is exact here.
    assert truth.std() > 10 and np.abs(composed - truth).max() <= 2 and np.abs(direct - truth).max() <= 2


def test_the_errors_are_listed_beside_the_baselines(inspect, bodies, faulty):
    _, errors = inspect(bodies(), faulty, at=3, partition=(1, 1, 2)).view.value.tables()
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


@pytest.mark.parametrize(
    ("frames", "at", "remedy"), [(12, 9, "end by frame 11"), (12, 11, "earlier"), (2, 1, "longer sequence")]
)
def test_the_remedy_for_no_truth_can_be_followed(inspect, bodies, frames, at, remedy):
    inspector = inspect(bodies(frames), at=at, partition=(2, 2))
    assert remedy in inspector.stage.scenery.drawings[2].pane.message
    assert remedy in inspector.view.value.tables()[1].empty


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


def test_a_new_route_shows_its_end_first_and_the_newest_request_wins(inspect, bodies, faulty):
    inspector = inspect(bodies(), faulty, at=3, partition=(4,))
    forecasting, seen = inspector.session.forecasting, []
    forecasting.outcome.changed.connect(lambda: seen.append(forecasting.outcome.value.comparison))
    for route in ((1, 1), (1, 2), (1, 1, 2)):
        forecasting.request.update(partition=route)
    inspector.session.jobs.wait()
    assert [[step.horizon for step in comparison.steps] for comparison in seen] == [[4], [1, 2, 4]]
    assert seen[0].composed.means.equal(gsjepa.compare(faulty, bodies(), 3, (1, 1, 2)).composed.means)


@pytest.mark.parametrize("own", [False, True])
def test_a_pause_goes_to_other_routes_but_not_of_a_users_model(inspect, bodies, faulty, own):
    view = inspect(bodies(), faulty if own else "default", at=3, partition=(1, 1)).view.value
    view.sweeps.anticipating = True
    view.session.forecasting.choose_route("2+2")
    view.session.jobs.wait()
    assert bool(view.sweeps.missing(ROUTES)) == own


def test_a_sweep_goes_on_after_a_request_that_was_taken_back(inspect, bodies):
    view = inspect(bodies(), at=3, partition=(2, 2)).view.value
    view.sweeps.want(ROUTES, True)
    for at in (4, 3):
        view.session.forecasting.request.update(at=at)
    view.session.jobs.wait()
    assert len(view.sweeps.samples(ROUTES)) == len(view.sweeps.keys(ROUTES)) > 1


@pytest.mark.parametrize("fault", ["raised ZeroDivisionError", "NaN"])
def test_a_fault_in_a_users_model_is_shown_and_survived(inspect, bodies, fault):
    class Broken:
        context = 2

        def encode(self, history):
            return None

        def advance(self, state, source, steps):
            return gsjepa.Step(
                state, source.replace(means=source.means * (np.nan if fault == "NaN" else 1 / 0))
            )

    inspector = inspect(bodies())
    for model, failed in ((Broken(), True), ("static", False)):
        inspector.session.forecasting.choose_model(model)
        inspector.session.jobs.wait()
        message = inspector.stage.exposure.value.scenery.drawings[0].pane.message
        assert (fault in message and "Broken" in message) == failed


def test_two_models_stand_side_by_side(inspect, bodies, faulty):
    inspector = inspect(bodies(), faulty, against="static", at=3, partition=(2, 2))
    assert [title for title, _ in titles(inspector)] == ["Faulty", "static", "Truth"]
    both, ours, theirs = inspector.view.value.tables()
    made = gsjepa.compare(faulty, bodies(), 3, (2, 2))
    apart = float((made.direct.means - made.composed.means).norm(dim=1).mean())
    figures = {name: values for name, *values in (row.cells for row in both.rows)}
    assert figures["Route distance"] == [pytest.approx(apart), 0]
    assert figures["Composed error"] == pytest.approx([made.fde["composed"], made.fde["static"]])
    assert ours.rows[0].cells[3] == pytest.approx(10, abs=1e-3) and theirs.rows[0].cells[3] == 0
    assert inspector.view.value.summary().startswith("static is")


def test_the_papers_pair_opens_from_its_demo_and_goes_with_it(inspect, bodies):
    inspector = inspect(bodies())
    for source, shown in (
        (inspector.view.value.demos[0], ["paper", "paper-endpoint"]),
        (bodies(), ["Direct", "Composed"]),
    ):
        inspector.open(source)
        inspector.session.jobs.wait()
        assert [title for title, _ in titles(inspector)] == [*shown, "Truth"]
    assert inspector.session.forecasting.request.value.model.name == "constant-velocity"


def test_saved_forecasts_in_other_rows_get_the_same_overlays(inspect, bodies, faulty, tmp_path):
    made, paths = gsjepa.compare(faulty, bodies(), 3, (2, 2)), {}
    for route in ("direct", "composed"):
        shuffled = getattr(made, route)[np.random.default_rng(0).permutation(120)]
        gsjepa.save(
            shuffled.replace(ids=None, groups=None), paths.setdefault(route, tmp_path / f"{route}.ply")
        )
    inspector = inspect(bodies(), None, at=3, partition=(2, 2), colour_by="disagreement", **paths)
    assert titles(inspector) == [("Direct", "+4"), ("Composed", "2+2"), ("Truth", "frame 7")]
    label, _, _, angle, shift, _ = inspector.view.value.tables()[0].rows[0].cells
    assert (label, angle, shift) == (1, pytest.approx(10, abs=0.01), pytest.approx(0.1, abs=1e-4))
    assert inspector.stage.scenery.drawings[0].overlays
    alone = inspect(bodies(), None, at=6, direct=paths["direct"])
    assert titles(alone) == [("Direct", "+1"), ("Truth", "frame 7")]
    assert "--partition" in alone.session.notice.value.text and "Routes" not in alone.view.value.summary()


def test_the_views_state_comes_back_through_json(inspect, bodies, faulty):
    view = inspect(
        bodies(), faulty, layout="direct-composed", magnify=5, colour_by="route-distance"
    ).view.value
    view.display.update(held=True)
    view.session.jobs.wait()
    other = inspect(bodies()).view.value
    other.restore(json.loads(json.dumps(view.state())))
    assert other.state() == view.state() and other.state()["scales"]["route-distance"] > 0
    with pytest.raises(gsjepa.InputError, match="layout"):
        other.restore({"layout": "diagonal"})
