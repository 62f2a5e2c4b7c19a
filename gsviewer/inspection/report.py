"""The window's contents without the window: a view once all of its work is done."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gsjepa.cli.running import progress_bar
from gsjepa.cli.tables import print_table
from gsjepa.errors import InputError
from gsviewer.inspection.choices import Options
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.scenery import Scenery
from gsviewer.inspection.tables import Table
from gsviewer.rendering import Orbit

_ROWS_PRINTED = 12


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    summary: str
    tables: tuple[Table, ...]
    scenery: Scenery
    orbit: Orbit
    notice: str

    @classmethod
    def of(cls, inspector: Inspector) -> "Report":
        session, view = inspector.session, inspector.view.value
        assert session.opened.value and inspector.stage.scenery
        notice = session.notice.value.text if session.notice.value else ""
        name = session.opened.value.scene.name
        return cls(name, view.summary(), view.tables(), inspector.stage.scenery, session.orbit.value, notice)


@contextmanager
def reporting(options: Options) -> Iterator[Report]:
    """What the window would show for `options`. Renderers are shut down afterwards."""
    inspector = Inspector(options)
    jobs, problems = inspector.session.jobs, []
    inspector.refused.connect(lambda problem: problems.append(problem))
    try:
        with progress_bar() as progress:
            jobs.changed.connect(lambda: jobs.activity and progress(*vars(jobs.activity).values()))
            inspector.start()
            jobs.wait()
        if problems:
            raise InputError(problems[0])
        yield Report.of(inspector)
    finally:
        inspector.close()


def print_report(report: Report) -> None:
    if report.notice:
        print(f"Note: {report.notice}", file=sys.stderr)
    print(f"{report.title}: {report.summary}")
    for table in report.tables:
        if not table.rows:
            print(f"\n{table.title}\n{table.empty}")
            continue
        print_table(
            table.heading(_ROWS_PRINTED),
            [column.title for column in table.columns],
            table.texts(_ROWS_PRINTED),
        )
