"""A batch sent along the direct and the composed route. Only what somebody reads is computed."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from gsjepa.forecast.routes import Partition
from gsjepa.geometry.rotations import rotvec_to_matrix
from gsjepa.geometry.se3 import rigid
from gsjepa.geometry.spd import cholesky
from gsjepa.model.decoding import Bank, Increment, advanced
from gsjepa.model.network import Network
from gsjepa.training.batches import Batch


@dataclass(frozen=True, eq=False)
class Departure:
    """The context that every route starts from."""

    network: Network
    batch: Batch
    state: Any
    bank: Bank
    jitter: float = 0  # added to the variances of a decoded state before it is moved again (D.3)

    @classmethod
    def of(cls, network: Network, batch: Batch, jitter: float = 0) -> "Departure":
        window = batch.window()
        return cls(network, batch, network.encoder(window), network.bank(window), jitter)

    def travel(self, route: Partition) -> list["Cut"]:
        cuts: list[Cut] = []
        for horizon in accumulate(route):
            direct = Arrival(self, None, horizon)
            cuts.append(Cut(horizon, direct, Arrival(self, cuts[-1].composed, horizon) if cuts else direct))
        return cuts


@dataclass(frozen=True, eq=False)
class Arrival:
    """Where a route has got to, by a last leg from `previous` or straight from the context."""

    departure: Departure
    previous: "Arrival | None"
    horizon: int

    @cached_property
    def state(self) -> Any:
        interval = self.departure.batch.interval(self.horizon - self._steps, self._steps)
        return self.departure.network.advance((self.previous or self.departure).state, interval)

    @cached_property
    def source(self) -> Bank:
        if self.previous is None:
            return self.departure.bank
        bank, jitter = self.previous.bank, self.departure.jitter
        if not jitter:
            return bank
        return replace(bank, axes=cholesky(bank.covars + jitter * torch.eye(3, device=bank.axes.device)))

    @cached_property
    def increment(self) -> Increment:
        start = (self.previous or self.departure).state
        return self.departure.network.decode(start, self.state, self.source, self._steps)

    @cached_property
    def bank(self) -> Bank:
        return advanced(self.source, self.increment)

    @cached_property
    def motion(self) -> Tensor:
        """(M, 4, 4) since the context, about each group's centroid there (eq. 40)."""
        rotation = rotvec_to_matrix(self.increment.turn)
        if self.previous is not None:
            rotation = rotation @ self.previous.motion[:, :3, :3]
        return rigid(rotation, self.bank.centroids - self.departure.bank.centroids)

    @property
    def _steps(self) -> int:
        return self.horizon - (self.previous.horizon if self.previous else 0)


@dataclass(frozen=True)
class Cut:
    horizon: int
    direct: Arrival
    composed: Arrival  # the same object as `direct` at the first cut


def length_unit(batch: Batch, horizon: int, relative: bool) -> Tensor:
    """(B, 1) what lengths are counted in. A scene where nothing moves is counted in its own size."""
    difficulty = batch.difficulty[:, horizon - 1 : horizon]
    if not relative:
        return torch.ones_like(difficulty)
    return difficulty + 1e-4 * batch.layout.pool_groups(batch.groups["radii"][:, 0]) + 1e-12
