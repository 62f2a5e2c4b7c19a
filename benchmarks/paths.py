"""Times every feature of the Paths view in the real window, from the user's action to the painted result.

    python benchmarks/paths.py DATA [--only tiger 100 10k 100k 1M groups] [--seed 0]

DATA holds sequences/tiger and captures/playbot. Without a display, use xvfb-run. `groups` has 100,000
Gaussians in 500 groups. The yardstick is the same result from a script: `gsjepa.compare`, its figures, and
three calls of `gsviewer.render`.
"""

import statistics
from functools import partial

from PySide6.QtCore import Qt
from stopwatch import SIZES, Stopwatch, capture, click, click_gaussian, click_line, click_plot, main
from window import in_window, spin

CASES = ("tiger", *SIZES, "groups")
FRAMES = 14
COLD = {
    "2+2+4, with nothing to reuse": (2, 2, 4),
    "Eight ones, with nothing to reuse": (1,) * 8,
    "Eight ones, after a pause": (1,) * 8,
}


def in_motion(still, groups, seed):
    """Cut into parts, each of which sways about its own pivot at its own pace."""
    import torch
    from scipy.spatial import KDTree

    import gsjepa
    from gsjepa.geometry.rotations import quat_multiply, quat_to_matrix, rotate, rotvec_to_quat

    draw = torch.Generator().manual_seed(seed)
    pivots = still.means[torch.randperm(len(still), generator=draw)[:groups]]
    parts = torch.from_numpy(KDTree(pivots).query(still.means)[1])
    axes, ways, paces = torch.randn(3, groups, 3, generator=draw)

    def frame(time):
        swing = torch.sin(0.2 * paces * time + ways)
        turns, shifts = rotvec_to_quat(0.1 * axes * swing), 0.05 * still.means.std(0) * ways * swing
        means = rotate(quat_to_matrix(turns)[parts], still.means - pivots[parts]) + (pivots + shifts)[parts]
        quats = quat_multiply(turns[parts], still.quats)
        return still.replace(means=means, quats=quats, ids=torch.arange(len(still)), groups=parts)

    return gsjepa.Trajectory(map(frame, range(FRAMES)), name="swaying parts")


def forecasts(watch, view):
    from gsjepa.forecast.route_sets import HELD_OUT, TRAINED
    from gsjepa.model.catalogue import checkpoint_path

    forecasting, at = view.session.forecasting, view.comparison.at

    def ask(feature, **change):
        def shown(content):
            fresh = forecasting.outcome.value.request == forecasting.request.value
            return fresh and content.gaussians.means is view.comparison.composed.means

        watch.time(feature, partial(forecasting.request.update, **change), shown)

    routes = [*TRAINED, *HELD_OUT, (1,) * 8][:: 3 if len(view.comparison.source) > 500_000 else 1]
    for route in routes:  # in turn, as a user tries them, so one may share a jump with an earlier one
        ask("A new route", partition=route)
    watch.notes["The slowest of those routes"] = f"{max(watch.waits['A new route']):,.0f}"
    for back, (feature, route) in enumerate(COLD.items()):
        view.sweeps.anticipating = "pause" in feature
        ask("A new context frame", at=at - len(COLD) + 1 + back, partition=(3, 5))
        ask(feature, partition=route)
    for route in routes[-3:]:
        watch.time("A route from a script", partial(scripted, watch.window, route))
    watch.notes["A route from a script"] = f"{statistics.median(watch.waits['A route from a script']):,.0f}"
    watch.time("A step to another cut", partial(watch.window.inspector.playback.step, -1))
    watch.rate("Playing the cuts, at up to 120 a second", partial(play, watch.window.inspector.playback))
    forecasting.choose_route("2+2+4")
    watch.time("Another model: constant-velocity", partial(forecasting.choose_model, "constant-velocity"))
    watch.time("A second model: default", partial(forecasting.choose_rival, checkpoint_path("default")))
    forecasting.choose_rival(None)
    forecasting.choose_model("default")


def play(playback):
    playback.set_rate(120)
    playback.toggle()
    spin(1)
    playback.toggle()


def scripted(window, route):
    import gsjepa
    import gsviewer

    session = window.inspector.session
    opened, request = session.opened.value, session.forecasting.request.value
    end = gsjepa.compare(request.model.load(), opened.scene, request.at, route, tracker=opened.tracker)
    _ = end.fde, end.group_fde, end.se3_disagreement
    for gaussians in (end.direct, end.composed, end.truth):
        gsviewer.render(gaussians, window.inspector.stage.exposure.value.camera)


def displays(watch, view):
    from gsviewer.inspection.views.paths.display import LAYOUTS, SIDE

    look, stage = view.session.look, watch.window.inspector.stage
    watch.rest()
    for mode in (*(it for it in view.colour_titles if it in stage.columns.value), "group", "speed"):
        watch.time(f"Colour: {mode}", partial(look.update, colour_by=mode))
    look.update(colour_by="appearance")
    for layout in (*list(LAYOUTS)[1:], SIDE):
        watch.time(f"Layout: {layout}", partial(view.display.update, layout=layout))
    view.switch_disagreement()
    watch.time("Hold scale", partial(view.display.update, held=True))
    watch.time("Magnify the gap", partial(view.display.update, magnify=50))
    view.display.update(held=False, magnify=None)


def selections(watch, view):
    grid = watch.window.sidebar.tables[0].grid
    for line in (0, 1):
        watch.time("Select a group", partial(click_line, grid, line))
    watch.time("Select a Gaussian", partial(click_gaussian, watch.window))
    for column in (1, 3):
        watch.time("Sort the groups", partial(grid.sortByColumn, column, Qt.SortOrder.DescendingOrder))


def plots(watch, view):
    strip = watch.window.panels[view.name].below

    def tab(tabs, index):
        return partial(click, tabs, tabs.tabRect(index).center())

    watch.time("Routes by group, in full", tab(strip.right, 0))
    watch.time("A click on that heat map", partial(click_plot, strip.routes, 0.5, 0.5))
    watch.time("Latent disagreement", tab(strip.left, 1))
    watch.time("Along the sequence, in full", tab(strip.right, 1))


def measure(window, probe):
    watch, view = Stopwatch(window, probe), window.inspector.view.value
    view.display.update(plots=False)
    for part in (forecasts, displays, selections, plots):
        part(watch, view)
    return watch.cells()


def run(case, data, seed):
    if case == "tiger":
        scene = data / "sequences/tiger"
    else:
        scene = in_motion(capture(data, SIZES.get(case, 100_000), seed), 500 if case == "groups" else 6, seed)
    return in_window(measure, scene=scene, at=FRAMES - 9, partition=(5,))


if __name__ == "__main__":
    main(__doc__, CASES, run)
