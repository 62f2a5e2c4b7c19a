"""The window's contents without the window: a view once all of its work is done."""

import sys
from dataclasses import dataclass

from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.scenery import Scenery
from gsviewer.inspection.tables import Table
from gsviewer.inspection.viewpoint import Viewpoint

_ROWS_PRINTED = 12


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    summary: str
    tables: tuple[Table, ...]
    scenery: Scenery
    viewpoint: Viewpoint
    notice: str

    @classmethod
    def of(cls, inspector: Inspector) -> "Report":
        session, view = inspector.session, inspector.view.value
        assert session.opened.value and inspector.stage.scenery
        notice = session.notice.value.text if session.notice.value else ""
        name = session.opened.value.scene.name
        return cls(name, view.summary(), view.tables(), inspector.stage.scenery, session.viewpoint, notice)


def print_report(report: Report) -> None:
    from gsjepa.cli.tables import print_table  # the window starts sooner without rich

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
