"""How good a match is, where the true lineage is known (eq. 73 and appendix D.4.2)."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gsjepa.matching.events import KINDS, Events, Kind, read_events
from gsjepa.matching.identity import PARENTS, TRUE_ID, persistent_partners, rows_with_ids
from gsjepa.matching.result import Match
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy

_EPSILON = 1e-12


@dataclass(frozen=True, eq=False)
class Scores:
    lineage_mass: float  # the share of matched mass that lies on true edges
    discrepancy: float  # the mean distance between matched centres
    f1: dict[
        Kind, float
    ]  # an event counts only if all its rows are right; NaN for a kind that never happened
    correct: Tensor  # (E,) bool, for each of `Match.edges`


def true_lineage(a: Gaussians, b: Gaussians) -> csr_array | None:
    """(N, N') 1 from each row to what it became, by ids and the columns PARENTS; None without them."""
    a, b = (
        state.replace(ids=state.extras[TRUE_ID]) if TRUE_ID in state.extras else state for state in (a, b)
    )
    if a.ids is None or b.ids is None or not any(name in b.extras for name in PARENTS):
        return None
    origins = [persistent_partners(b, a)]
    for name in PARENTS:
        if name in b.extras:
            origins.append(
                np.where(origins[0] < 0, rows_with_ids(a, as_numpy(b.extras[name]).astype(np.int64)), -1)
            )
    sources = np.stack(origins)
    kinds, targets = np.nonzero((sources >= 0) & as_numpy(b.active))
    lineage = csr_array((np.ones(len(targets)), (sources[kinds, targets], targets)), (len(a), len(b)))
    lineage.data[:] = 1
    return lineage


def score(found: Match, lineage: csr_array) -> Scores:
    sources, targets, mass = as_numpy(found.edges.sources), as_numpy(found.edges.targets), found.plan.data
    correct = lineage[sources.copy(), targets.copy()] > 0 if len(mass) else np.zeros(0, bool)
    apart = np.linalg.norm(
        as_numpy(found.source.means)[sources] - as_numpy(found.target.means)[targets], axis=1
    )
    truth = _keys(read_events(lineage, as_numpy(found.source.active), as_numpy(found.target.active)))
    ours = _keys(found.events)
    f1 = {
        kind: 2 * len(truth[kind] & ours[kind]) / (len(truth[kind]) + len(ours[kind]))
        if truth[kind]
        else np.nan
        for kind in KINDS
    }
    total = mass.sum() + _EPSILON
    return Scores(float(mass @ correct / total), float(mass @ apart / total), f1, torch.from_numpy(correct))


def _keys(events: Events) -> dict[Kind, set[tuple[tuple[int, ...], ...]]]:
    keys: dict[Kind, set[tuple[tuple[int, ...], ...]]] = {kind: set() for kind in KINDS}
    for event in events:
        keys[event.kind].add((() if event.kind == "birth" else event.sources, event.targets))
    return keys
