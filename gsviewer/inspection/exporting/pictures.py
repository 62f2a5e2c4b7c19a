"""A view as a PNG, and its playback or a turn about it as a movie."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

from PIL import Image

from gsjepa.atomic import atomic_write
from gsjepa.progress import Progress
from gsviewer.inspection.arrangement import Arrangement
from gsviewer.inspection.exporting.encoding import MOVIES, write_movie
from gsviewer.inspection.figure import SIZE, draw_figure, draw_viewports
from gsviewer.inspection.headless import settled
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.jobs import as_step
from gsviewer.inspection.report import Report
from gsviewer.inspection.viewpoint import Viewpoint
from gsviewer.inspection.views.offers import Export

PARTS = {
    "figure": "Viewports, legends and tables",
    "viewports": "Viewports and legends",
    "bare": "Pictures alone",
}
SIDES = range(16, 16385)

_GIF_SIZE = (960, 540)
_TURN_RATE = 25  # a GIF counts time in hundredths of a second
_TURN_SECONDS = 6
_DRAWING = "Drawing the movie"


@dataclass(frozen=True)
class Shot:
    size: tuple[int, int] = SIZE
    parts: str = "figure"
    rate: int | None = None  # pictures a second; None is as the view plays

    def draw(self, report: Report) -> Image.Image:
        if self.parts == "figure":
            return draw_figure(report, self.size)
        return draw_viewports(report, self.size, bare=self.parts == "bare")


def usual_size(inspector: Inspector, suffix: str) -> tuple[int, int]:
    """Through a dataset's camera, a lone viewport takes the size of that camera's pictures."""
    camera, scenery = inspector.session.dataset_camera.value, inspector.stage.scenery
    if suffix == ".gif":
        return _GIF_SIZE
    return (camera.width, camera.height) if camera and scenery and len(scenery.drawings) == 1 else SIZE


def picture_exports(inspector: Inspector, shot: Shot, *, windowless: bool = False) -> list[Export]:
    """Playback is drawn by an inspector of its own, unless this one has no user to disturb."""
    if not (inspector.session.opened.value and inspector.stage.scenery):
        return []
    report, view = Report.of(inspector), inspector.view.value
    rate = shot.rate or inspector.playback.rate.value
    movies = {"Turntable": partial(_write_turntable, report, shot)}
    if inspector.playback.can_play:
        title = "Playback" if len(view.loop()) == inspector.session.length else "Playback of the route"
        source = inspector if windowless else Arrangement.of(inspector.session, view)
        movies = {title: partial(_write_playback, source, shot, rate), **movies}
    return [
        Export("Picture", ".png", partial(_write_png, report, shot)),
        *(Export(title, suffix, write) for title, write in movies.items() for suffix in MOVIES),
    ]


def _write_png(report: Report, shot: Shot, path: Path, progress: Progress) -> None:
    image = shot.draw(report)
    progress("Writing the picture", 0, 0)
    with atomic_write(path) as temporary:
        image.save(temporary, "png", compress_level=3)


def _write_turntable(report: Report, shot: Shot, path: Path, progress: Progress) -> None:
    rate = shot.rate or _TURN_RATE
    _film(_turning(report, _TURN_SECONDS * rate, progress), shot, path, rate, progress)


def _write_playback(
    source: Inspector | Arrangement, shot: Shot, rate: int, path: Path, progress: Progress
) -> None:
    own = (
        settled(source.options, progress, source) if isinstance(source, Arrangement) else nullcontext(source)
    )
    with own as inspector:
        _film(_playing(inspector, progress), shot, path, rate, progress)


def _film(reports: Iterator[Report], shot: Shot, path: Path, rate: int, progress: Progress) -> None:
    with ThreadPoolExecutor(1, "gsviewer-movie") as painter:
        # Each picture is drawn while the next is read and the last is encoded.
        drawings = pairwise(chain((painter.submit(shot.draw, report) for report in reports), [None]))
        write_movie((drawing.result() for drawing, _ in drawings if drawing), path, rate, progress)


def _turning(report: Report, count: int, progress: Progress) -> Iterator[Report]:
    orbit = replace(report.viewpoint.orbit, pivot=None)
    for done in range(count):
        progress(_DRAWING, done, count)
        yield replace(report, viewpoint=Viewpoint(orbit.orbited(math.tau * done / count, 0)))


def _playing(inspector: Inspector, progress: Progress) -> Iterator[Report]:
    """It moves the playhead through the view's loop."""
    frames = inspector.view.value.loop()
    for done, frame in enumerate(frames):
        progress(_DRAWING, done, len(frames))
        inspector.session.frame.set(frame)
        inspector.session.jobs.wait(as_step(progress, _DRAWING, done, len(frames)))
        yield Report.of(inspector)
