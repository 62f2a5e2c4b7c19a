import csv
import gc
import json
import threading
import weakref

import numpy as np
import pytest
from scipy.sparse import load_npz

import gsjepa
from gsjepa.progress import silent
from gsjepa.worlds import demo
from gsjepa.worlds.stress import stress_pair
from gsviewer.inspection.choices import Options, Selection
from gsviewer.inspection.figure import draw_figure
from gsviewer.inspection.headless import on_terminal
from gsviewer.inspection.palette import DARK, rgb
from gsviewer.inspection.report import Report
from gsviewer.inspection.views.correspondence.listing import line
from gsviewer.inspection.views.correspondence.matrix import Matrix, Ranking
from gsviewer.inspection.views.correspondence.signs import KINDS
from gsviewer.rendering import Lines


@pytest.fixture
def start(inspect):
    def begin(scene, **options):
        inspector = inspect(scene, view="correspondence", **options)

        def contents():
            inspector.session.jobs.wait()
            return [drawing.content for drawing in inspector.stage.scenery.drawings]

        return inspector.view.value, contents

    return begin


def test_a_figure_draws_both_frames_with_each_kind_and_the_legend():
    with on_terminal(Options(at=12, view="correspondence")) as (inspector, _):
        report = Report.of(inspector)
        pixels = np.asarray(draw_figure(report, (1280, 720))).astype(int)
    assert [drawing.pane.subtitle for drawing in report.scenery.drawings] == ["frame 12", "frame 13"]
    events = next(legend for legend in report.scenery.legends if legend.title == "Events")
    assert len({shape for _, _, shape in events.marks}) == len({colour for _, colour, _ in events.marks}) == 4
    for sign in KINDS:
        assert (np.abs(pixels[40:450] - 255 * np.array(rgb(sign.colour(DARK)))).max(2) < 12).sum() > 20


def test_the_legend_counts_the_edges_that_are_left_out(start):
    view, contents = start(None)
    for edges in ("changed", "events", "persistent", "transported", "all"):
        view.sieve.update(edges=edges, least_mass=0.5)
        content, found = contents()[0], view.findings.match
        drawn = sum(len(overlay.starts) for overlay in content.overlays if hasattr(overlay, "starts"))
        assert content.more_legends[0].note in (
            f"{drawn:,} drawn, {found.plan.nnz - drawn:,} left out",
            f"all {drawn:,} drawn",
        )
        if edges in ("persistent", "transported"):
            assert (
                drawn
                == ((found.edges.persistent == (edges == "persistent")) & (found.edges.mass >= 0.5)).sum()
            )


def test_a_selected_group_filters_the_events(start):
    view, _ = start(None)
    view.session.selection.set(Selection(group=4))  # the top, where the demo merges
    assert {view.findings.match.events[event].kind for event in view.events} == {"merge"}


def test_the_morph_starts_as_one_state_and_ends_as_the_other(start):
    scene = stress_pair(severity=0.5)
    view, contents = start(scene, at=0)
    for morph, state in ((1e-6, scene[0]), (1.0, scene[1])):
        view.arrangement.update(morph=morph)
        moving = contents()[0].gaussians
        seen = moving[moving.opacities > 0.02]
        apart = np.linalg.norm(seen.means.numpy()[:, None] - state.means[state.active].numpy(), axis=2)
        assert apart.min(1).max() < 1e-4 and apart.min(0).max() < 1e-4


def test_pulled_apart_the_states_do_not_overlap(start):
    view, contents = start(stress_pair(), at=0)
    view.choose_layout("apart")
    (content,) = contents()
    along, active = content.gaussians.means.numpy() @ view.arrangement.value.across, view.findings.active
    first = np.arange(len(along)) < view.findings.offset
    assert along[first & active].max() < along[~first].min()


def test_wrong_edges_and_events_are_those_that_the_ids_contradict(start):
    scene = stress_pair("permutation")
    view, contents = start(scene, at=0)
    view.pursuit.matcher.update(method="index")
    contents()
    assert view.findings.wrong.tolist() == (scene[0].ids[:24] != scene[1].ids).tolist()
    view.pursuit.matcher.update(method="ot", preset="paper", changes=(("dustbin_cost", 0),))
    contents()
    assert len(view.findings.false) and view.findings.false.all()


def test_the_truth_reaches_over_several_frames(start):
    view, contents = start(None)
    view.pursuit.pairing.update(gap=3)
    contents()
    assert view.findings.scores.lineage_mass > 0.99
    assert view.findings.scores.f1["merge"] > 0.5


@pytest.mark.parametrize(("source", "target"), [("direct", "frame"), ("direct", "composed")])
def test_forecasts_are_states_too(start, bodies, faulty, source, target):
    scene = bodies()
    view, contents = start(scene, model=faulty, at=3, partition=(2, 2))
    view.pursuit.pairing.update(source=source, target=target)
    first, second = contents()
    expected = gsjepa.compare(faulty, scene, 3, (2, 2))
    assert list(view.stops()) == [5, 7] and view.session.frame.value == 7
    np.testing.assert_allclose(first.gaussians.means, expected.direct.means)
    np.testing.assert_allclose(
        second.gaussians.means, (scene[7] if target == "frame" else expected.composed).means
    )


def test_a_file_is_a_state_and_a_bad_one_says_why(start, bodies, tmp_path):
    scene = bodies(2)
    gsjepa.save(scene[1][:100], tmp_path / "fewer.ply")
    view, contents = start(scene, at=0)
    view.pursuit.pairing.update(target=tmp_path / "fewer.ply")
    contents()
    assert view.findings.match.events.counts()["death"] == 20
    view.pursuit.pairing.update(target=tmp_path / "missing.ply")
    contents()
    assert view.findings is None and "missing.ply" in view.problem()


def test_invalid_rows_and_empty_frames_are_borne(start, bodies):
    first, second = bodies(2)
    broken = second.replace(means=np.where(np.arange(120)[:, None] < 3, np.nan, second.means))
    view, contents = start(gsjepa.Trajectory([first, broken, second[:0]]), at=0)
    assert view.findings.match.events.counts() == {"split": 0, "merge": 0, "birth": 0, "death": 3}
    for frame in (0, 1):
        view.session.frame.set(frame)
        contents()
        for layout in ("overlaid", "apart", "beside"):
            view.choose_layout(layout)
            view.arrangement.update(morph=0.3 * (layout != "apart"))
            assert contents()[0]
            view.step(1)
            assert contents()[0].chosen is not None
            view.deselect()
        assert Matrix.of(Ranking.of(view.findings)).mass[:, -1].sum() == (3, 117)[frame]


def test_matching_can_be_cancelled_and_is_cached(start, bodies, monkeypatch):
    view, contents = start(bodies(), at=0)
    match, calls, gate = gsjepa.match, [], threading.Event()

    def slow(*states, progress):
        calls.append(states)
        assert gate.wait(20)
        progress("Matching", 0, 1)
        return match(*states)

    monkeypatch.setattr(gsjepa, "match", slow)
    view.session.frame.set(1)
    view.session.jobs.cancel()
    gate.set()
    assert all(contents()) and view.problem() == "Cancelled."
    view.pursuit.retry()
    contents()
    before = len(calls)
    for frame in (0, 1):
        view.session.frame.set(frame)
        contents()
        assert view.findings.pair[0].frame == frame
    assert len(calls) == before


def test_the_match_on_show_outlasts_a_full_cache(start, bodies, monkeypatch):
    monkeypatch.setattr("gsviewer.inspection.views.correspondence.matches._ROWS_KEPT", 1)
    view, _ = start(bodies(), at=0)
    _, again = (view.pursuit.matches.step(frame, 1, view.pursuit.matcher.value, silent) for frame in (1, 0))
    assert again is view.findings.match


def test_every_level_of_the_matrix_holds_all_the_mass_in_it(start):
    view, _ = start(None)
    found = view.findings.match
    matrix = Matrix.of(Ranking.of(view.findings))
    ones = [np.eye(6)[state.groups] for state in (found.source, found.target)]
    np.testing.assert_allclose(matrix.mass[:-1, :-1], ones[0].T @ (found.plan @ ones[1]), atol=1e-4)
    np.testing.assert_allclose(matrix.mass[-1, :-1], found.unmatched_target.numpy() @ ones[1], atol=1e-4)
    inner = Matrix.of(matrix.ranking, matrix.opened(1, 1))
    assert inner.mass[:-1, :-1].sum() == pytest.approx(matrix.mass[1, 1])
    assert inner.mass[:, -1].sum() == pytest.approx(matrix.mass[1, -1])


def test_hundreds_of_groups_open_from_runs_of_groups(start, bodies):
    state = bodies()[0].replace(groups=3 * np.arange(120) // 2)
    view, _ = start(gsjepa.Trajectory([state, state[10:]]), at=0)
    matrix = Matrix.of(Ranking.of(view.findings))
    assert max(matrix.mass.shape) <= 49 and matrix.mass[:, -1].sum() == 10
    assert matrix.name(0, 1) == "groups 4 to 7"
    for down, across in np.argwhere(matrix.mass[:-1, :-1])[1:]:
        assert matrix.name(0, down) == matrix.name(1, across)


def test_a_cancelled_search_for_groups_can_be_repeated_and_never_revives_an_old_match(start, bodies):
    view, contents = start(bodies(labelled=False), at=3, partition=(1,))
    for interrupt in (view.session.jobs.cancel, lambda: None):
        view.pursuit.find_groups()
        interrupt()
    contents()
    assert view.findings.grouped
    view.session.frame.set(4)
    contents()
    view.pursuit.find_groups()
    view.session.forecasting.request.update(at=0)  # too little history
    view.pursuit.pairing.update(source="direct")
    shown = []
    view.relisted.connect(lambda: shown.append(view.findings))
    contents()
    assert not any(shown) and "history" in view.problem()


def test_with_no_events_the_colours_stay_and_edges_are_drawn(start):
    state = demo()[0]
    _, contents = start(gsjepa.Trajectory([state, state.replace(means=state.means + 0.05)]), at=0)
    content = contents()[0]
    assert np.corrcoef(content.colors.ravel(), state.colors.clip(0, 1).ravel())[0, 1] > 0.99
    assert content.more_legends[0].note.startswith("300 drawn")


def test_back_from_another_view_the_match_stands_and_a_close_up_has_ended(inspect):
    inspector = inspect(stress_pair(), view="correspondence")
    view, findings = inspector.view.value, inspector.view.value.findings
    view.step(1)
    row = view.selecting.focus.value.chosen[0]
    for name in ("scene", "correspondence"):
        inspector.choose_view(name)
        inspector.session.jobs.wait()
    assert view.findings is findings and not view.selecting.focus.value.close
    assert view.selecting.focus.value.chosen.tolist() == [row]


def test_siblings_that_overlap_are_told_apart_in_a_close_up(start, bodies):
    frame = bodies()[0]
    children = frame[np.r_[0, 0:120]]
    means, scales, ids = children.means.clone(), children.scales.clone(), children.ids.clone()
    means[:2, 0] += means.new_tensor([-0.03, 0.03])
    scales[:2] /= 1.6
    ids[:2] = ids.new_tensor([900, 901])
    view, contents = start(gsjepa.Trajectory([frame, children.replace(means=means, scales=scales, ids=ids)]))
    view.step(1)
    before, after = ([it for it in pane.overlays if type(it) is Lines and it.on_top] for pane in contents())
    rims = [it.starts.reshape(2, -1, 3) for it in after if len(it.starts) > 2]
    assert len(rims) == 1 and not any(len(it.starts) > 2 for it in before)
    np.testing.assert_allclose(np.linalg.norm(rims[0] - means[:2, None].numpy(), axis=2), 0.125, rtol=1e-4)
    pane = contents()[1]
    assert np.abs(np.diff(pane.colors[pane.chosen], axis=0)).max() > 0.3


def test_the_totals_by_group_are_exported_with_tracked_groups(start, bodies, tmp_path):
    view, contents = start(bodies(labelled=False), at=7)
    export = next(it for it in view.exports() if it.title == "Dustbin by group")
    assert export.title not in [table.title for table in view.tables()]
    export.prepare()
    contents()
    export.write(path := tmp_path / "totals.csv", silent)
    assert sorted(row["Group"] for row in csv.DictReader(path.read_text().splitlines())) == ["0", "1", "2"]
    assert [it.title for it in (*view.exports(), *view.tables())].count(export.title) == 1


def test_a_scene_that_was_matched_is_let_go(inspect, bodies, folder):
    inspector = inspect(folder, view="correspondence")
    scene = weakref.ref(inspector.session.opened.value.scene)
    inspector.choose_view("paths")
    inspector.session.jobs.wait()
    inspector.open(bodies()[0])
    inspector.session.jobs.wait()
    gc.collect()
    assert scene() is None


def test_exports_hold_the_events_and_the_plan(start, tmp_path):
    scene = stress_pair()
    view, _ = start(scene, at=0)
    for export in view.exports()[:2]:
        export.write(tmp_path / f"out{export.suffix}", silent)
    expected = gsjepa.match(scene[0], scene[1])
    np.testing.assert_allclose(load_npz(tmp_path / "out.npz").toarray(), expected.plan.toarray())
    kinds = [row["kind"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())]
    assert kinds == [event.kind for event in expected.events]


def test_its_state_comes_back_through_json(start):
    view, contents = start(None)
    view.pursuit.pairing.update(gap=2)
    view.pursuit.matcher.update(changes=(("entropy", 0.3),))
    view.sieve.update(kinds=(True, True, False, False))
    view.choose_layout("apart")
    contents()
    view.step(1)
    other, others = start(None)
    other.restore(json.loads(json.dumps(view.state())))
    ours, theirs = (content.gaussians.means[content.chosen] for (content,) in (contents(), others()))
    assert len(ours) and ours.equal(theirs)
    assert other.state() == view.state()


@pytest.mark.parametrize(
    "junk",
    [
        {"pairing": {"gap": 99}},
        {"pairing": {"source": "x"}},
        {"sieve": {"kinds": [1]}},
        {"order": {"column": 9}},
        {"matcher": {"changes": {"entropy": -1}}},
        {"matcher": {"method": "x"}},
    ],
)
def test_a_junk_state_changes_nothing(start, bodies, junk):
    view, _ = start(bodies(), at=0)
    before = view.state()
    with pytest.raises(gsjepa.InputError):
        view.restore({"arrangement": {"layout": "apart"}} | junk)
    assert view.state() == before


def test_a_birth_into_a_reserved_slot_names_it_as_one(start):
    pair = stress_pair("mixed", severity=0.25, dropout=0, seed=0)
    findings = start(pair)[0].findings
    lines = [line(findings, event)[:2] for event in range(len(findings.kinds))]
    births = [rows.split() for kind, rows in lines if kind == "Birth"]
    assert births and all(word == "slot" and pair[0].existence[int(row)] == 0 for word, row, *_ in births)
    assert not any("slot" in rows for kind, rows in lines if kind != "Birth")
