"""The predictive state (eq. 9): for each scene, one row of tokens that attend to each other."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from gsjepa.forecast import Latent
from gsjepa.model.window import Layout


@dataclass(frozen=True)
class Seating:
    """Where each packed token sits. A row has a scene's token, its groups', its Gaussians', then padding."""

    seats: Tensor  # (B + M + G,) places in the flattened rows
    counts: tuple[int, int, int]  # B, M and G
    length: int  # T, the seats in a row
    heard: Tensor | None  # (B, 1, 1, T) the seats that attention looks at; None for all

    @classmethod
    def of(cls, layout: Layout, present: Tensor) -> "Seating":
        """Gaussians that are not `present` (G,) have seats, but nobody attends to them."""
        scenes = torch.arange(layout.scenes, device=present.device)
        owners = torch.cat([scenes, layout.scene, layout.to_gaussians(layout.scene)])
        places = ranks(owners)
        length, counts = int(places.max()) + 1, (layout.scenes, len(layout.scene), len(layout.group))
        seats = owners * length + places
        heard = present.new_zeros(layout.scenes * length)
        heard[seats] = torch.cat([present.new_ones(sum(counts[:2])), present])
        return cls(seats, counts, length, None if heard.all() else heard.view(-1, 1, 1, length))

    def seated(self, packed: Tensor) -> Tensor:
        """(B + M + G, D) -> (B, T, D)."""
        rows = packed.new_zeros(self.counts[0] * self.length, packed.shape[1])
        return rows.index_copy(0, self.seats, packed).unflatten(0, (-1, self.length))


@dataclass(frozen=True)
class State:
    tokens: Tensor  # (B, T, D)
    seating: Seating

    @cached_property
    def latent(self) -> Latent:
        packed = self.tokens.flatten(0, 1).index_select(0, self.seating.seats)
        return Latent(*packed.split(self.seating.counts))


def ranks(owners: Tensor) -> Tensor:
    """For each entry, how many before it have the same owner."""
    ordered, order = owners.sort(stable=True)
    within = torch.arange(len(owners), device=owners.device) - torch.searchsorted(ordered, ordered)
    return torch.empty_like(owners).index_copy(0, order, within)
