"""The figures of a match and of the selection, as tables."""

import numpy as np

from gsviewer.inspection.tables import GROUP, Column, Row, Table, number
from gsviewer.inspection.views.correspondence.findings import BINS, Findings
from gsviewer.inspection.views.correspondence.focus import Focus
from gsviewer.inspection.views.correspondence.listing import rows_text
from gsviewer.inspection.views.correspondence.signs import KINDS

DUSTBIN_TOTALS = "Dustbin by group"
F1 = Column("F1", "Against the true events of this kind; one counts only if all its rows are right.")
LINEAGE_MASS = "Lineage mass is the share of the matched mass on true edges (eq. 73); 1 is perfect."

COST = (
    "The weighted terms of the cost (eq. 60); lower is more alike. Under the default preset they are "
    "nats, and may be negative; under the paper's, scene units. Click another edge for its cost."
)

_MOST_EDGES = 50
_EDGE = (
    Column("Edge", "From a row of the first state to a row of the second."),
    Column("Mass", "Each Gaussian has mass 1. A parent sends 1 to each child.", bar=True),
    Column("By", "What decided it: an id, a row number, or transport. An edge may also be wrong."),
)


def counts(findings: Findings) -> list[int]:
    return np.bincount(findings.kinds, minlength=len(KINDS)).tolist()


def overview(findings: Findings, method: str) -> str:
    fixed = findings.persistent
    by = "row number" if method == "index" else "identity" if fixed.all() else "identity and transport"
    before, after = findings.histogram.sum(1).tolist()
    text = f"{before:,} Gaussians became {after:,}, matched by {by if fixed.any() else 'transport'}."
    return f"{text} Lineage mass {number(findings.scores.lineage_mass)}." if findings.scores else text


def event_table(findings: Findings) -> Table:
    columns = (Column("Event", "A kind of event."), Column("Count", "How many the plan shows."))
    rows = [(sign.name, count) for sign, count in zip(KINDS, counts(findings), strict=True)]
    if not findings.scores:
        return Table("Counts", columns, tuple(map(Row, rows)))
    scored = tuple(Row((*row, float(f1))) for row, f1 in zip(rows, findings.scores.f1.values(), strict=True))
    return Table("Counts", (*columns, F1), scored)


def mass_table(findings: Findings) -> Table:
    dustbin = findings.dustbin
    masses = {
        "Persistent": findings.mass[findings.persistent],
        "Transported": findings.mass[~findings.persistent],
        "To the dustbin": dustbin[findings.span(0)],
        "From the dustbin": dustbin[findings.span(1)],
    }
    rows = tuple(Row((name, float(mass.sum(dtype=float)))) for name, mass in masses.items())
    return Table("Mass", (Column("Kind", ""), Column("Mass", "Each Gaussian has mass 1.")), rows)


def dustbin_table(findings: Findings) -> Table:
    (labels, masses), rest = findings.dustbin_by_group, "none" if findings.grouped else "all"
    order = np.argsort(-masses.sum(0), kind="stable")
    rows = tuple(
        Row((label, *mass), label) if label >= 0 else Row((rest, *mass))
        for label, mass in zip(labels[order].tolist(), masses.T[order].round(3).tolist(), strict=True)
    )
    columns = (
        GROUP,
        Column("Lost", "The mass that the first state sends to the dustbin.", bar=True),
        Column("Gained", "The mass that the second state takes from the dustbin.", bar=True),
    )
    return Table(DUSTBIN_TOTALS, columns, rows)


def headline(findings: Findings, focus: Focus) -> str:
    if focus.label:
        sources = int(np.searchsorted(focus.rows, findings.offset))
        first, second = (state.title for state in findings.pair)
        return f"{focus.label}: {sources:,} in {first}, {len(focus.rows) - sources:,} in {second}"
    kind = "" if focus.event is None else KINDS[findings.kinds[focus.event]].name
    if focus.event is not None and len(focus.chosen) == len(findings.rows_of(focus.event)):
        return (
            f"{kind}: {rows_text(findings, focus.chosen)}, confidence {findings.confidence[focus.event]:.2f}"
        )
    side, row = findings.locate(int(focus.chosen[0]))
    ids = findings.state(side).ids
    named = f", id {int(ids[row])}" if ids is not None and ids[row] >= 0 else ""
    return f"Row {row} of {findings.pair[side].title}{named}" + f", in a {kind.lower()}" * bool(kind)


def flow_table(findings: Findings, focus: Focus) -> Table:
    """Where the selection's mass went, or came from. The edges come first, in the order of `focus.edges`."""
    rows = []
    for edge in focus.edges[:_MOST_EDGES].tolist():
        ends = np.array([findings.starts[edge], findings.ends[edge]])
        how = "wrong" if findings.wrong[edge] else "persistent" if findings.persistent[edge] else "transport"
        rows.append(Row((rows_text(findings, ends), float(findings.mass[edge]), how)))
    for row in focus.chosen[findings.dustbin[focus.chosen] >= 0.005][:_MOST_EDGES].tolist():
        side, own = findings.locate(row)
        rows.append(
            Row((f"dustbin → {own}" if side else f"{own} → dustbin", float(findings.dustbin[row]), ""))
        )
    return Table("Selected mass", _EDGE, tuple(rows), "It has no mass.")


def cost_text(findings: Findings, focus: Focus, line: int) -> str:
    """What decided a line of `flow_table`."""
    from gsjepa.matching import TERMS

    if line >= min(len(focus.edges), _MOST_EDGES):
        return "No free partner cost less than the dustbin." * bool(findings.dustbin[focus.chosen].any())
    edge = int(focus.edges[line])
    costs = findings.match.edges.costs[edge].tolist()
    terms = [
        f"{term}\N{NO-BREAK SPACE}{cost:.2f}"
        for term, cost in zip(TERMS, costs, strict=True)
        if abs(cost) >= 0.005
    ]
    if np.isnan(costs).all():
        return (
            "Fixed by identity, so no cost decided it."
            if findings.persistent[edge]
            else "No cost decided it."
        )
    return f"Cost {np.nansum(costs):.2f}: {', '.join(terms) or 'every term is 0'}"


def histogram_table(findings: Findings) -> Table:
    bars = enumerate(findings.histogram.T.tolist())
    rows = (Row((place / BINS, (place + 1) / BINS, *sizes)) for place, sizes in bars)
    names = ("From mass", "To mass", *(state.title for state in findings.pair))
    return Table("Dustbin mass", tuple(Column(name, "") for name in names), tuple(rows))
