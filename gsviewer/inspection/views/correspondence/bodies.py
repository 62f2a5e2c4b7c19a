"""The Gaussians of a viewport: one state, both, or one on its way to the other."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache

import gsjepa
from gsviewer.inspection.views.correspondence.findings import Findings, Rows, Values
from gsviewer.inspection.views.correspondence.journeys import Journeys

if TYPE_CHECKING:
    from gsjepa import Gaussians

_GAP = 1.18  # between the middles of states that are pulled apart, in widths of one
_SAMPLE = 5_000


@dataclass(frozen=True, eq=False)
class Body:
    gaussians: "Gaussians"
    rows: Rows  # the row of the findings that each stands for
    receded: dict[object, Any] = field(default_factory=dict, init=False)  # its quiet colours, once made

    def __getitem__(self, places: Rows) -> "Body":
        return Body(self.gaussians[places], self.rows[places])


class Bodies:
    """Keeps what does not change while the user selects, filters or morphs."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._recent: LRUCache[object, Body] = LRUCache(3)

    def of(self, sides: tuple[int, ...], morph: float, shifts: Values) -> Body:
        """`morph` moves the source, and `shifts` (2, 3) each state."""
        key = (sides, morph, shifts.tobytes())
        if (body := self._recent.get(key)) is None:
            parts = [
                self._morphed(morph, shifts) if morph and not side else self._alone(side, shifts[side])
                for side in sides
            ]
            body = self._recent[key] = _together(*parts) if len(parts) > 1 else parts[0]
        return body

    def _alone(self, side: int, shift: Values) -> Body:
        findings = self._findings
        span, state = findings.span(side), findings.state(side).to("cpu")
        gaussians = state.replace(
            means=state.means + state.means.new_tensor(shift) if shift.any() else state.means,
            groups=findings.groups[span] if findings.grouped else None,
            sh=None,
        )
        return Body(gaussians, np.arange(span.start, span.stop))

    def _morphed(self, fraction: float, shifts: Values) -> Body:
        findings, journeys = self._findings, self._journeys
        rows = journeys.rows[int(fraction >= 0.5)]
        columns = {
            name: start + np.float32(fraction) * change for name, (start, change) in journeys.columns.items()
        }
        if shifts.any():
            columns["means"] += shifts[0] + fraction * (shifts[1] - shifts[0])
        groups = findings.groups[rows] if findings.grouped else None
        return Body(gsjepa.Gaussians(**columns, ids=findings.ids[rows], groups=groups), rows)

    def shifts(self, across: tuple[float, float, float]) -> Values:
        """(2, 3) what pulls the states apart."""
        findings = self._findings
        rows = np.arange(0, len(findings.means), len(findings.means) // _SAMPLE + 1)
        if not len(rows := rows[findings.active[rows]]):
            return np.zeros((2, 3))
        width = np.ptp(np.quantile(findings.means[rows] @ np.array(across), [0.01, 0.99]))
        size = np.median(np.abs(findings.column("scales", rows)))
        return np.outer([-0.5, 0.5], across) * (_GAP * width + 6 * size)

    @cached_property
    def _journeys(self) -> Journeys:
        return Journeys.of(self._findings)


def _together(first: Body, second: Body) -> Body:
    import torch

    ours, theirs = first.gaussians, second.gaussians
    columns: dict[str, Any] = {}
    for name in ("means", "quats", "scales", "opacities", "colors", "ids", "groups"):
        both = [getattr(state, name) for state in (ours, theirs)]
        if both[0] is not None and both[1] is not None:
            columns[name] = torch.cat(both)
    if ours.existence is not None or theirs.existence is not None:
        both = [torch.ones(len(it)) if it.existence is None else it.existence for it in (ours, theirs)]
        columns["existence"] = torch.cat(both)
    extras = {
        name: torch.cat([values, theirs.extras[name]])
        for name, values in ours.extras.items()
        if name in theirs.extras and values.shape[1:] == theirs.extras[name].shape[1:]
    }
    joined = gsjepa.Gaussians(**columns, extras=extras)
    return Body(joined, np.concatenate([first.rows, second.rows]))
