"""Splits, merges, births and deaths, as a plan shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, overload

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gsjepa.matching.arrays import Floats, Mask, Rows

Kind = Literal["split", "merge", "birth", "death"]
KINDS: tuple[Kind, ...] = ("split", "merge", "birth", "death")


@dataclass(frozen=True)
class Event:
    kind: Kind
    sources: tuple[int, ...]  # rows of the first state; for a birth, the reserved slot that it fills, if any
    targets: tuple[int, ...]  # rows of the second
    confidence: float  # 0..1


@dataclass(frozen=True, eq=False, repr=False)
class Events(Sequence[Event]):
    """A list of `Event`, held as columns so that 100,000 of them sort and filter at once."""

    kinds: Tensor  # (E,) int64, indexing KINDS
    confidence: Tensor  # (E,)
    sources: csr_array  # (E, N): the source rows of each event
    targets: csr_array  # (E, N')

    def __len__(self) -> int:
        return len(self.kinds)

    @overload
    def __getitem__(self, index: int) -> Event: ...
    @overload
    def __getitem__(self, index: slice) -> list[Event]: ...
    def __getitem__(self, index: int | slice) -> Event | list[Event]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        at = range(len(self))[index]
        sources, targets = (
            tuple(side.indices[side.indptr[at] : side.indptr[at + 1]].tolist())
            for side in (self.sources, self.targets)
        )
        return Event(KINDS[int(self.kinds[at])], sources, targets, float(self.confidence[at]))

    def __repr__(self) -> str:
        return f"Events({', '.join(f'{kind}: {count:,}' for kind, count in self.counts().items())})"

    def counts(self) -> dict[Kind, int]:
        return dict(zip(KINDS, self.kinds.bincount(minlength=len(KINDS)).tolist(), strict=True))


def read_events(
    plan: csr_array, active_source: Mask, active_target: Mask, certainty: Floats | None = None
) -> Events:
    """The events in a plan. `certainty` (N',) scales the confidence of the split or merge that made a target.

    A row is born or dies when at most half of its mass has an active row at the other end (appendix D.4.2).
    """
    counts = plan.shape
    sources = np.repeat(np.arange(counts[0]), np.diff(plan.indptr))
    targets, mass = plan.indices, plan.data
    living = active_source[sources]
    sent = np.bincount(sources, mass, counts[0])
    received = np.bincount(targets, mass * living, counts[1])
    dead = np.flatnonzero(active_source & (sent <= 0.5))
    born = np.flatnonzero(active_target & (received <= 0.5))

    strong = mass > 0.5
    from_slot = strong & ~living & active_target[targets]
    strong &= living
    sureness = mass if certainty is None else mass * certainty[targets]
    in_split = strong & (np.bincount(sources, strong, counts[0]) > 1)[sources]
    in_merge = strong & (np.bincount(targets, strong, counts[1]) > 1)[targets]
    parents, split_of = np.unique(sources[in_split], return_inverse=True)
    merged, merge_of = np.unique(targets[in_merge], return_inverse=True)

    sizes = [len(parents), len(merged), len(born), len(dead)]
    splits, merges, births, deaths = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    filled = from_slot & np.isin(targets, born) if from_slot.any() else from_slot
    confidence = [
        _least(sureness[in_split], split_of, len(parents)),
        _least(sureness[in_merge], merge_of, len(merged)),
        1 - received[born],
        1 - sent[dead],
    ]
    return Events(
        kinds=torch.from_numpy(np.repeat(np.arange(len(KINDS)), sizes)),
        confidence=torch.from_numpy(np.concatenate(confidence).clip(0, 1)).float(),
        sources=_members(
            [splits, merges[merge_of], births[np.searchsorted(born, targets[filled])], deaths],
            [parents, sources[in_merge], sources[filled], dead],
            (sum(sizes), counts[0]),
        ),
        targets=_members(
            [splits[split_of], merges, births], [targets[in_split], merged, born], (sum(sizes), counts[1])
        ),
    )


def _least(values: Floats, owners: Rows, count: int) -> Floats:
    least = np.ones(count)
    np.minimum.at(least, owners, values)
    return least


def _members(events: list[Rows], rows: list[Rows], shape: tuple[int, int]) -> csr_array:
    where = np.concatenate(events), np.concatenate(rows)
    return csr_array((np.ones(len(where[0]), bool), where), shape)
