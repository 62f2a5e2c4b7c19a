"""Times the Paths view in the real window, from a change of route to the painted picture.

    python benchmarks/paths.py DATA [--model NAME] [--only tiger plant]

DATA holds sequences/tiger and captures/plant.splat. Without a display, use xvfb-run. The yardstick is the
same result from a script: `gsjepa.compare`, its figures, and three calls of `gsviewer.render`.
"""

import argparse
import os
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from window import in_window, settle, spin, swaying

TARGETS = {"tiger": 100, "plant": 700}  # ms


def scene_and_context(name, data):
    import gsjepa

    if name == "tiger":
        return gsjepa.open(data / "sequences/tiger"), 5
    return swaying(data / "captures/plant.splat", 1, 16), 7


def to_picture(window, probe, **change):
    """Milliseconds until the new forecast has been painted, with its tables, and until all cuts are there."""
    from PySide6.QtCore import QEventLoop

    forecasting, stage = window.inspector.session.forecasting, window.inspector.stage
    loop, times = QEventLoop(), []

    def painted():
        outcome, content = forecasting.outcome.value, stage.exposure.value.scenery.drawings[1].content
        fresh = outcome.request == forecasting.request.value
        if fresh and content and content.gaussians.means is outcome.comparison.composed.means:
            times.append(1000 * (time.perf_counter() - asked))
            if outcome.whole:
                loop.quit()

    probe.painted, asked = painted, time.perf_counter()
    forecasting.request.update(**change)
    loop.exec()
    probe.painted = lambda: None
    return times[0], times[-1]


def scripted(window, route):
    import gsjepa
    import gsviewer

    session = window.inspector.session
    opened, request = session.opened.value, session.forecasting.request.value
    began = time.perf_counter()
    end = gsjepa.compare(request.model.load(), opened.scene, request.at, route, tracker=opened.tracker)
    _ = end.fde, end.group_fde, end.se3_disagreement
    for gaussians in (end.direct, end.composed, end.truth):
        gsviewer.render(gaussians, window.inspector.stage.exposure.value.camera)
    return 1000 * (time.perf_counter() - began)


def measure(target, window, probe):
    from gsjepa.forecast.route_sets import HELD_OUT, TRAINED

    probe.timer.stop()
    view, session = window.inspector.view.value, window.inspector.session
    at, routes = view.comparison.at, [*TRAINED, *HELD_OUT, (1,) * 8]
    print(f"  {len(view.comparison.source):,} Gaussians, {len(view.comparison.group_labels)} groups")

    def report(name, times):
        print(f"  {name:48} median {statistics.median(times):5.0f} ms, worst {max(times):5.0f} ms")

    def each_route(pause):
        """In turn, as a user tries them, so a route may share a jump with an earlier one."""
        return zip(*(pause() or to_picture(window, probe, partition=route) for route in routes), strict=True)

    def forget(frame):
        for context in (frame - 1, frame):
            session.forecasting.request.update(at=context, partition=(5,))
            settle(window)

    pictures, cuts = each_route(partial(settle, window))
    report(f"a new route (target {target} ms)", pictures)
    report("  and all of its cuts", cuts)
    for route in ((4, 4), (2, 2, 4), (1,) * 8):
        cold = [forget(at) or to_picture(window, probe, partition=route)[0] for _ in range(3)]
        report(f"  {'+'.join(map(str, route))}, with nothing to reuse", cold)
    script = [scripted(window, route) for route in routes]
    report(
        f"from a script ({statistics.median(script) / statistics.median(pictures):.1f}x the window)", script
    )
    view.display.update(plots=True)
    view.switch_disagreement()
    forget(at)
    spin(0.5)
    report("with disagreement and plots, amid their sweep", next(each_route(partial(spin, 0.3))))
    view.display.update(plots=False)
    session.forecasting.choose_route("2+2+4")
    settle(window)
    report("a new context frame", [to_picture(window, probe, at=at - back)[0] for back in (1, 2, 0)])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as settings:
        os.environ["GSVIEWER_SETTINGS"] = settings
        for name in arguments.only:
            print(name)
            scene, at = scene_and_context(name, arguments.data)
            in_window(
                partial(measure, TARGETS[name]), scene=scene, model=arguments.model, at=at, partition=(3, 5)
            )


if __name__ == "__main__":
    main()
