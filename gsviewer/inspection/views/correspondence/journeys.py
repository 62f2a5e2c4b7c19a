"""The morph: a Gaussian for each edge, between its ends. Dustbin mass fades out or in where it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gsviewer.inspection.views.correspondence.findings import Findings, Rows, both

_TRAVELLING = 0.05  # the least share of a Gaussian that is drawn on its way


@dataclass(frozen=True, eq=False)
class Journeys:
    rows: Rows  # (2, J) the row of the findings at the start of each, and at its end
    columns: dict[str, tuple[Any, Any]]  # each field of `Gaussians` at the start, and its change on the way

    @classmethod
    def of(cls, findings: Findings) -> "Journeys":
        edges = np.flatnonzero(findings.mass >= _TRAVELLING)
        binned = np.flatnonzero(findings.active & (findings.dustbin >= _TRAVELLING))
        joined = np.stack([findings.starts[edges], findings.ends[edges]])
        mass = np.tile(findings.mass[edges], (2, 1))
        totals = np.bincount(joined.ravel(), mass.ravel(), len(findings.means)) + findings.dustbin
        fading = findings.dustbin[binned] * np.stack([binned < findings.offset, binned >= findings.offset])
        shares = np.hstack([mass / totals[joined] * findings.active[joined], fading], dtype=np.float32)
        rows = np.hstack([joined, [binned, binned]])
        ends = {
            name: both(getattr(findings.state(side), name) for side in (0, 1)).take(rows, axis=0)
            for name in ("means", "quats", "scales", "opacities", "colors")
        }
        quats = ends["quats"]
        quats /= np.sqrt(np.einsum("eji,eji->ej", quats, quats)).clip(min=1e-20)[..., None]
        quats[1, np.einsum("ji,ji->j", *quats) < 0] *= -1
        # Copies that lie on one another must add up to the opacity of the Gaussian that they share.
        ends["opacities"] = 1 - (1 - ends["opacities"].clip(0, 0.999)) ** shares
        return cls(rows, {name: (start, end - start) for name, (start, end) in ends.items()})
