"""A match as the arrays that the view reads. Made in the background, once for each match.

Both states share one numbering here: the source's rows, then the target's.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gsviewer.inspection.views.correspondence.signs import BIRTH
from gsviewer.inspection.views.correspondence.states import Pair
from gsviewer.rendering.arrays import as_numpy

if TYPE_CHECKING:
    from gsjepa import Gaussians
    from gsjepa.matching import Match, Scores

Rows = NDArray[np.int64]
Values = NDArray[np.floating]
Mask = NDArray[np.bool_]

BINS = 20  # of the histogram of dustbin mass


@dataclass(frozen=True, eq=False)
class Findings:
    pair: Pair
    match: "Match"
    scores: "Scores | None"
    offset: int  # the number of the target's first row
    # For each row:
    means: Values  # (R, 3)
    valid: Mask
    active: Mask
    dustbin: Values
    event_of: Rows  # or -1
    groups: Rows  # -1 where none is known
    # For each edge:
    starts: Rows
    ends: Rows
    mass: Values
    persistent: Mask
    wrong: Mask
    edge_event: Rows  # or -1
    # For each event:
    kinds: Rows
    confidence: Values
    false: Mask  # not in the true lineage
    members: Any  # sparse (V, R)
    places: Values  # (2, V, 3) the middle of its rows in each state; NaN where it has none

    @classmethod
    def of(cls, pair: Pair, match: "Match", lineage: Any) -> "Findings":
        from scipy.sparse import hstack

        from gsjepa.matching import score

        states, edges, events = (match.source, match.target), match.edges, match.events
        offset, kinds = len(match.source), events.kinds.numpy()
        members = hstack([events.sources, events.targets], "csr")
        event_of = np.full(members.shape[1], -1)
        event_of[members.indices] = np.repeat(np.arange(len(kinds)), np.diff(members.indptr))
        starts, ends = edges.sources.numpy(), edges.targets.numpy() + offset
        with np.errstate(invalid="ignore"):
            sides = zip((events.sources, events.targets), states, strict=True)
            places = np.stack([rows @ as_numpy(state.means) / rows.sum(1)[:, None] for rows, state in sides])
        places[0, kinds == BIRTH] = np.nan  # the slot that it fills is not drawn
        scores = None if lineage is None else score(match, lineage)
        active = both(state.active for state in states)
        wrong, false = np.zeros(len(starts), bool), np.zeros(len(kinds), bool)
        if scores is not None:
            wrong = ~scores.correct.numpy() & active[starts]
            # An event is true if the plan and the lineage give each of its rows the same partners.
            living = active[:offset, None]
            differences = abs((match.plan > 0.5).astype(int) * living - (lineage > 0).astype(int) * living)
            false = members @ np.concatenate([differences.sum(1), differences.sum(0)]) > 0
        return cls(
            pair,
            match,
            scores,
            offset,
            means=both(state.means for state in states),
            valid=both(state.valid for state in states),
            active=active,
            dustbin=both((match.unmatched_source, match.unmatched_target)),
            event_of=event_of,
            groups=labels_of(states, "groups"),
            starts=starts,
            ends=ends,
            mass=edges.mass.numpy(),
            persistent=edges.persistent.numpy(),
            wrong=wrong,
            edge_event=np.where(event_of[starts] == event_of[ends], event_of[starts], -1),
            kinds=kinds,
            confidence=events.confidence.numpy(),
            false=false,
            members=members,
            places=places,
        ).digested()

    def digested(self) -> "Findings":
        """With what the window reads worked out, which must not happen on the GUI thread."""
        _ = self.marking_order, self.event_groups, self.grouped, self.histogram, self.dustbin_by_group
        return self

    @cached_property
    def bins(self) -> NDArray[np.int8]:
        """(R,) each row's bar of the histogram, or -1."""
        return np.where(self.active, np.minimum(self.dustbin * BINS, BINS - 1), -1).astype(np.int8)

    @cached_property
    def histogram(self) -> Rows:
        """(2, BINS) how many rows of each state have that much dustbin mass."""
        return np.stack(
            [np.bincount(self.bins[self.span(side)] + 1, minlength=BINS + 1)[1:] for side in (0, 1)]
        )

    @cached_property
    def dustbin_by_group(self) -> tuple[Rows, Values]:
        """The groups' labels (M,), and their dustbin mass in each state (2, M)."""
        labels, binned = np.unique(self.groups), np.flatnonzero(self.dustbin)
        cells = np.searchsorted(labels, self.groups[binned]) + len(labels) * (binned >= self.offset)
        return labels, np.bincount(cells, self.dustbin[binned], 2 * len(labels)).reshape(2, -1).astype(float)

    @cached_property
    def ids(self) -> Rows:
        return labels_of((self.state(0), self.state(1)), "ids")

    @cached_property
    def by_confidence(self) -> Rows:
        return np.argsort(-self.confidence, kind="stable")

    @cached_property
    def marking_order(self) -> Rows:
        """The surest event of each kind, then the second surest of each, and so on."""
        kinds = self.kinds[self.by_confidence]
        ranks = np.cumsum(kinds[:, None] == np.arange(4), axis=0)[np.arange(len(kinds)), kinds]
        return self.by_confidence[np.argsort(4 * ranks + kinds)]

    @cached_property
    def event_groups(self) -> Rows:
        return self.groups[self.first_rows]

    @cached_property
    def first_rows(self) -> Rows:
        """(V,) the row that names each event: its first parent, or the newborn."""
        pointers = self.members.indptr
        return self.members.indices[np.where(self.kinds == BIRTH, pointers[1:] - 1, pointers[:-1])]

    @cached_property
    def grouped(self) -> bool:
        return bool((self.groups >= 0).any())

    def state(self, side: int) -> "Gaussians":
        return self.match.target if side else self.match.source

    def span(self, side: int) -> slice:
        return slice(self.offset, len(self.means)) if side else slice(0, self.offset)

    def locate(self, row: int) -> tuple[int, int]:
        """Its state, 0 or 1, and its row there."""
        return (1, row - self.offset) if row >= self.offset else (0, row)

    def rows_of(self, event: int) -> Rows:
        first, stop = self.members.indptr[event : event + 2]
        return self.members.indices[first:stop].astype(np.int64)

    def column(self, name: str, rows: Rows) -> Values:
        """A field of `Gaussians` for a few sorted rows."""
        cut = np.searchsorted(rows, self.offset)
        parts = enumerate((rows[:cut], rows[cut:] - self.offset))
        return np.concatenate([as_numpy(getattr(self.state(side), name), None)[own] for side, own in parts])

    def axes(self, rows: Rows) -> Values:
        """(N, 3, 3) with each principal axis as a column, one sigma long."""
        import torch

        from gsjepa.geometry.rotations import quat_to_matrix

        turns = quat_to_matrix(torch.from_numpy(self.column("quats", rows)).double())
        return turns.numpy() * self.column("scales", rows)[:, None]

    def flagged(self, rows: Rows) -> Mask:
        mask = np.zeros(len(self.means), bool)
        mask[rows] = True
        return mask


def labels_of(states: "tuple[Gaussians, ...]", name: str) -> Rows:
    """Their `ids` or `groups`, or -1."""
    return both(np.full(len(it), -1) if getattr(it, name) is None else getattr(it, name) for it in states)


def both(columns: Any) -> NDArray[Any]:
    return np.concatenate([as_numpy(column, None) for column in columns])
