"""What matching two states gives."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gsjepa.matching.arrays import Floats, Rows, mutual_best
from gsjepa.matching.events import Events, read_events
from gsjepa.matching.group_plan import labels_of, plan_between_groups
from gsjepa.matching.identity import living_partners
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy

TERMS = ("position", "covariance", "color", "opacity", "features", "group")
"""The terms of the cost (eq. 60), in the order of the columns of `Edges.costs`."""


@dataclass(frozen=True, eq=False)
class Edges:
    """The entries of a plan, in the order of `plan.data`."""

    sources: Tensor  # (E,) int64
    targets: Tensor  # (E,) int64
    mass: Tensor  # (E,)
    persistent: Tensor  # (E,) bool: fixed by identity (eq. 56), not transported
    costs: Tensor  # (E, len(TERMS)), weighted; NaN where no cost decided the edge


@dataclass(frozen=True, eq=False, repr=False)
class Match:
    """The correspondence from the rows of `source` to the rows of `target` (eq. 58).

    Every valid row has mass 1. A split's parent sends 1 to each child, and a merged row gets 1 from each
    parent.
    """

    source: Gaussians
    target: Gaussians
    plan: csr_array  # (N, N')
    persistent: Tensor  # (N,) int64: the target row that each source row is fixed to, or -1
    _costs: Floats | None = field(default=None)  # (plan.nnz, len(TERMS))
    _certainty: Floats | None = field(default=None)  # (N',), of the split or merge that made a row

    @classmethod
    def fixed(cls, source: Gaussians, target: Gaussians, partners: Rows) -> "Match":
        """Source row i goes to target row `partners[i]`, or to the dustbin where that is negative."""
        partners = living_partners(source, target, partners)
        paired = partners >= 0
        starts = np.concatenate([[0], np.cumsum(paired)])
        plan = csr_array((np.ones(starts[-1]), partners[paired], starts), (len(source), len(target)))
        return cls(source, target, plan, torch.from_numpy(partners))

    @cached_property
    def unmatched_source(self) -> Tensor:
        """(N,) the mass that each source row sends to the dustbin. An invalid row has none."""
        return _dustbin(self.plan.sum(1), self.source)

    @cached_property
    def unmatched_target(self) -> Tensor:
        """(N',) the mass that each target row takes from the dustbin."""
        return _dustbin(self.plan.sum(0), self.target)

    @cached_property
    def events(self) -> Events:
        return read_events(
            self.plan, as_numpy(self.source.active), as_numpy(self.target.active), self._certainty
        )

    @cached_property
    def edges(self) -> Edges:
        entries = self.plan.tocoo()
        sources, targets = (torch.from_numpy(rows.astype(np.int64)) for rows in entries.coords)
        costs = np.full((entries.nnz, len(TERMS)), np.nan, np.float32) if self._costs is None else self._costs
        mass = torch.from_numpy(entries.data).float()
        return Edges(
            sources, targets, mass, self.persistent[sources] == targets, torch.from_numpy(costs).float()
        )

    @cached_property
    def source_labels(self) -> Tensor:
        """(M,) the source's motion groups, sorted. A state without groups is one group, 0."""
        return torch.from_numpy(labels_of(self.source)[0])

    @cached_property
    def target_labels(self) -> Tensor:
        return torch.from_numpy(labels_of(self.target)[0])

    @cached_property
    def group_plan(self) -> csr_array:
        """(M, M') between motion groups (eq. 15): 0 or 1 where labels persist, else shares of a group."""
        entries = self.plan.tocoo()
        return plan_between_groups(self.source, self.target, entries.row, entries.col, entries.data)

    @cached_property
    def successors(self) -> Tensor:
        """(N,) the target row that each source row lives on as, or -1 if it splits, merges or dies."""
        fixed = as_numpy(self.persistent)
        if np.array_equal(self.plan.indices, fixed[fixed >= 0]):
            return self.persistent
        (sources, targets), mass = self.plan.tocoo().coords, self.plan.data
        successors = np.full(len(self.source), -1)
        sent, received = np.bincount(sources, mass)[sources], np.bincount(targets, mass)[targets]
        plain = np.flatnonzero((abs(sent - 1) < 0.5) & (abs(received - 1) < 0.5))
        whole, shared = plain[mass[plain] > 0.75], plain[mass[plain] <= 0.75]
        successors[sources[whole]] = targets[whole]
        # Rows that cannot be told apart share their mass, and each must still follow one of them.
        shared = shared[(successors[sources[shared]] < 0) & ~np.isin(targets[shared], targets[whole])]
        shared = shared[mutual_best(sources[shared], targets[shared], -mass[shared], rounds=32)]
        successors[sources[shared]] = targets[shared]
        return torch.from_numpy(successors)

    def then(self, later: "Match") -> "Match":
        """This match followed by one that starts from its target."""
        plan = self.plan @ later.plan
        # Children that merge again would count their parent twice.
        plan.data = np.where(plan.data < 1e-3, 0, plan.data.clip(max=1))
        plan.eliminate_zeros()
        plan.sort_indices()
        onward = torch.cat([later.persistent, torch.tensor([-1])])
        return Match(self.source, later.target, plan, onward[self.persistent])

    def __repr__(self) -> str:
        return f"Match({len(self.source):,} rows to {len(self.target):,}, {self.events!r})"


def _dustbin(matched: Floats, state: Gaussians) -> Tensor:
    return torch.from_numpy((1 - matched).clip(min=0) * as_numpy(state.valid)).float()
