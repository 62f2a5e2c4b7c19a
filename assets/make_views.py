"""Writes views.gif beside this file: the demo in the Paths view, then in the Correspondence view."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from gsjepa.progress import silent
from gsviewer.inspection.choices import Options
from gsviewer.inspection.exporting.encoding import write_movie
from gsviewer.inspection.exporting.pictures import Shot
from gsviewer.inspection.headless import settled
from gsviewer.inspection.report import Report

SHOT, RATE, AT = Shot((1100, 620)), 5, 20
HOLD = 6  # pictures, to read the last numbers


def pictures(options: Options, frames: range, repeat: int) -> Iterator[Image.Image]:
    with settled(options, silent) as inspector:
        for frame in frames:
            inspector.session.frame.set(frame)
            inspector.session.jobs.wait()
            yield from [SHOT.draw(Report.of(inspector))] * (HOLD if frame == frames[-1] else repeat)


def both_views() -> Iterator[Image.Image]:
    yield from pictures(Options(at=AT, partition=(1,) * 12), range(AT + 1, AT + 13), 1)
    yield from pictures(Options(at=AT, view="correspondence"), range(AT + 8, AT + 13), 4)


if __name__ == "__main__":
    write_movie(both_views(), Path(__file__).with_name("views.gif"), RATE, silent)
