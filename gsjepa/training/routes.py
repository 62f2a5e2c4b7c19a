"""A batch sent along the direct and the composed route, in latent space and in geometry."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from gsjepa.forecast.routes import Partition
from gsjepa.geometry.rotations import rotvec_to_matrix
from gsjepa.geometry.se3 import rigid
from gsjepa.model.decoding import Bank, Increment, advanced
from gsjepa.model.network import Network
from gsjepa.training.batches import Batch


@dataclass(frozen=True)
class Arrival:
    """Where a route has got to, and its last leg."""

    state: Any
    bank: Bank
    motion: Tensor  # (M, 4, 4) since the context, about each group's centroid there (eq. 40)
    source: Bank
    increment: Increment


@dataclass(frozen=True)
class Cut:
    horizon: int
    direct: Arrival
    composed: Arrival


def travel(network: Network, batch: Batch, state: Any, bank: Bank, route: Partition) -> list[Cut]:
    def leg(origin: Arrival | None, offset: int, steps: int) -> Arrival:
        start, source = (state, bank) if origin is None else (origin.state, origin.bank)
        end = network.advance(start, batch.interval(offset, steps))
        increment = network.decode(start, end, source, steps)
        arrived, rotation = advanced(source, increment), rotvec_to_matrix(increment.turn)
        if origin is not None:
            rotation = rotation @ origin.motion[:, :3, :3]
        return Arrival(end, arrived, rigid(rotation, arrived.centroids - bank.centroids), source, increment)

    cuts: list[Cut] = []
    for steps, horizon in zip(route, accumulate(route), strict=True):
        direct = leg(None, 0, horizon)
        cuts.append(Cut(horizon, direct, leg(cuts[-1].composed, horizon - steps, steps) if cuts else direct))
    return cuts


def length_unit(batch: Batch, horizon: int, relative: bool) -> Tensor:
    """(B, 1) what lengths are counted in. A scene where nothing moves is counted in its own size."""
    difficulty = batch.difficulty[:, horizon - 1 : horizon]
    if not relative:
        return torch.ones_like(difficulty)
    return difficulty + 1e-4 * batch.layout.pool_groups(batch.groups["radii"][:, 0]) + 1e-12
