"""The event list: which events pass the filters, in what order, and the text of one line."""

import numpy as np

from gsviewer.inspection.choices import Look
from gsviewer.inspection.tables import Column
from gsviewer.inspection.views.correspondence.choices import Order, Sieve
from gsviewer.inspection.views.correspondence.findings import Findings, Mask, Rows
from gsviewer.inspection.views.correspondence.signs import KINDS

COLUMNS = (
    Column("Event", "Click one to fly to it. N and P step to the next and the previous."),
    Column(
        "Rows",
        "Its rows in the first state, then in the second. Red ones are not in the true lineage.",
    ),
    Column("Group", "The motion group that it happened in."),
    Column("Conf.", "Confidence, from 0 to 1: how much of the mass, and of the evidence, supports it."),
)
_MOST_ROWS = 3


def in_groups(groups: Rows, look: Look, group: int | None) -> Mask:
    """Which of these labels are neither hidden nor outside the selected or isolated group."""
    only = group if look.isolated is None else look.isolated
    return ~np.isin(groups, list(look.hidden)) & (only is None or groups == only)


def listed(findings: Findings, sieve: Sieve, order: Order, look: Look, group: int | None) -> Rows:
    """Ties go to the more confident."""
    passes = np.array(sieve.kinds)[findings.kinds] & (findings.confidence >= sieve.least_confidence)
    events = findings.by_confidence[
        (passes & in_groups(findings.event_groups, look, group))[findings.by_confidence]
    ]
    keys = (findings.kinds, findings.first_rows, findings.event_groups, findings.confidence)[order.column][
        events
    ]
    return events[np.argsort(-keys if order.descending else keys, kind="stable")]


def line(findings: Findings, event: int) -> tuple[str, ...]:
    group = findings.event_groups[event]
    return (
        KINDS[findings.kinds[event]].name,
        rows_text(findings, findings.rows_of(event)) + " (wrong)" * bool(findings.false[event]),
        str(group) if group >= 0 else "",
        f"{findings.confidence[event]:.2f}",
    )


def rows_text(findings: Findings, rows: Rows) -> str:
    """Such as "7 → 31, 32", or "slot 29 → 15" for a birth into a reserved slot."""

    def name(row: int) -> str:
        return "slot " * bool(findings.valid[row] and not findings.active[row]) + str(findings.locate(row)[1])

    sides = rows[rows < findings.offset], rows[rows >= findings.offset]
    words = (
        ", ".join(map(name, side[:_MOST_ROWS].tolist())) + "…" * (len(side) > _MOST_ROWS) for side in sides
    )
    return " → ".join(words).strip()
