"""The Gaussians of a viewport: one state, both, or one on its way to the other."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache

import gsjepa
from gsviewer.inspection.views.correspondence.findings import Findings, Rows, Values
from gsviewer.rendering.arrays import as_numpy

if TYPE_CHECKING:
    from gsjepa import Gaussians

_TRAVELLING = 0.05  # the least share of a Gaussian that is drawn on its way
_GAP = 1.18  # between the middles of states that are pulled apart, in widths of one
_SAMPLE = 5_000


@dataclass(frozen=True, eq=False)
class Body:
    gaussians: "Gaussians"
    rows: Rows  # the row of the findings that each stands for
    receded: dict[object, Any] = field(
        default_factory=dict, init=False
    )  # its quiet colours, as they are made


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
            means=state.means + state.means.new_tensor(shift),
            groups=findings.groups[span] if findings.grouped else None,
            sh=None,
        )
        return Body(gaussians, np.arange(span.start, span.stop))

    def _morphed(self, fraction: float, shifts: Values) -> Body:
        """A Gaussian for each edge, between its ends. Mass to the dustbin fades out, and mass from it in."""
        first, last, shares = self._journeys
        columns, offset = self._columns, self._findings.offset

        def between(start: Any, end: Any) -> Any:
            return start + np.float32(fraction) * (end - start)

        def ends(values: Any) -> tuple[Any, Any]:
            return values.take(first, axis=0), values.take(last, axis=0)

        quats, turned = ends(columns["quats"])
        turned = np.where(np.einsum("ij,ij->i", quats, turned)[:, None] < 0, -turned, turned)
        # Copies that lie on one another must add up to the opacity of the Gaussian that they share.
        clear = zip(ends(1 - columns["opacities"].clip(0, 0.999)), shares, strict=True)
        rows = (
            np.where(first < offset, first, last) if fraction < 0.5 else np.where(last >= offset, last, first)
        )
        gaussians = gsjepa.Gaussians(
            between(*ends(self._findings.means)) + between(*shifts).astype(self._findings.means.dtype),
            between(quats, turned),
            between(*ends(columns["scales"])),
            between(*(1 - rest**share for rest, share in clear)),
            between(*ends(columns["colors"])),
            ids=columns["ids"][rows],
            groups=self._findings.groups[rows] if self._findings.grouped else None,
        )
        return Body(gaussians, rows)

    def shifts(self, across: tuple[float, float, float]) -> Values:
        """(2, 3) what pulls the states apart."""
        means, active = self._findings.means, self._findings.active
        stride = len(means) // _SAMPLE + 1
        along = means[::stride][active[::stride]] @ np.array(across)
        width = np.ptp(np.quantile(along, [0.01, 0.99])) if len(along) else 0
        size = np.median(np.abs(self._columns["scales"][::stride][active[::stride]])) if len(along) else 0
        return np.outer([-0.5, 0.5], across) * (_GAP * width + 6 * size)

    @cached_property
    def _columns(self) -> dict[str, Any]:
        findings = self._findings
        every = np.arange(len(findings.means))
        columns = {name: findings.column(name, every) for name in ("quats", "scales", "opacities", "colors")}
        with np.errstate(invalid="ignore", divide="ignore"):
            columns["quats"] /= np.linalg.norm(columns["quats"], axis=1, keepdims=True).clip(min=1e-20)
        states = findings.state(0), findings.state(1)
        ids = [np.full(len(it), -1) if it.ids is None else as_numpy(it.ids, np.int64) for it in states]
        return columns | {"ids": np.concatenate(ids)}

    @cached_property
    def _journeys(self) -> tuple[Rows, Rows, Values]:
        """The row at each end, and the share of it (2, J) that travels."""
        findings = self._findings
        edges = np.flatnonzero(findings.mass >= _TRAVELLING)
        binned = np.flatnonzero(findings.active & (findings.dustbin >= _TRAVELLING))
        ends = np.stack([findings.starts[edges], findings.ends[edges]])
        mass = np.tile(findings.mass[edges], (2, 1))
        totals = np.bincount(ends.ravel(), mass.ravel(), len(findings.means)) + findings.dustbin
        fading = findings.dustbin[binned] * np.stack([binned < findings.offset, binned >= findings.offset])
        shares = np.concatenate([mass / totals[ends] * findings.active[ends], fading], axis=1)
        return np.concatenate([ends[0], binned]), np.concatenate([ends[1], binned]), shares.astype(np.float32)


def _together(first: Body, second: Body) -> Body:
    import torch

    ours, theirs = first.gaussians, second.gaussians
    columns: dict[str, Any] = {}
    for name in ("means", "quats", "scales", "opacities", "colors", "ids", "groups"):
        both = [getattr(state, name) for state in (ours, theirs)]
        if both[0] is not None and both[1] is not None:
            columns[name] = torch.cat(both)
    existence = torch.cat(
        [torch.ones(len(it)) if it.existence is None else it.existence for it in (ours, theirs)]
    )
    extras = {
        name: torch.cat([values, theirs.extras[name]])
        for name, values in ours.extras.items()
        if name in theirs.extras and values.shape[1:] == theirs.extras[name].shape[1:]
    }
    joined = gsjepa.Gaussians(**columns, existence=existence, extras=extras)
    return Body(joined, np.concatenate([first.rows, second.rows]))
