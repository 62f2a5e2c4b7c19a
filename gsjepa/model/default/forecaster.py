"""The default network as a `Forecaster` of whole scenes."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.forecast import Step
from gsjepa.geometry.fits import group_extents
from gsjepa.model.decoding import Bank, Increment
from gsjepa.model.default.decoder import birthplaces, later_existence, levelled
from gsjepa.model.default.observation import Observation, observe
from gsjepa.model.default.state import State
from gsjepa.model.moving import moved
from gsjepa.model.network import Interval
from gsjepa.model.window import on_device
from gsjepa.scene import Gaussians, Trajectory
from gsjepa.scene.arrays import as_numpy

if TYPE_CHECKING:
    from gsjepa.model.default.network import DefaultNetwork


@dataclass(frozen=True)
class Rollout:
    latent: State
    context: State  # where the route began; it only sets the scale of the reported latent
    seen: Observation  # the rows' own steps are the part of their latent vectors that anchors cannot hold
    time: float
    strain: Tensor | float = 0  # (N, 6) each row's travel channel
    levelled_strain: Tensor | float = 0


class DefaultForecaster:
    read_only = True

    def __init__(self, network: "DefaultNetwork", name: str) -> None:
        self.network, self.name = network, name
        self.context, self.min_context = network.config.context, network.min_context

    def __repr__(self) -> str:
        return f"Forecaster({self.name!r}, on {self.device})"

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @torch.no_grad()
    def encode(self, history: Trajectory) -> Rollout:
        if len(history) < self.min_context:
            raise InputError(
                f"{self.name} needs {self.min_context} frames of history; forecast from a later frame."
            )
        config = self.network.config
        only_movers = not (config.action_size or config.existence)
        seen = observe(history[-self.context :], self.context, self.device, only_movers)
        state = self.network.encoder(seen.window, with_filters=True)
        return Rollout(state, state, seen, float(history.times[-1]))

    @torch.no_grad()
    def advance(self, state: Rollout, source: Gaussians, steps: int, actions: Tensor | None = None) -> Step:
        network, seen, start = self.network, state.seen, state.latent
        end = network.advance(
            start, Interval(steps, on_device([state.time], self.device), self._actions(actions))
        )
        changes, hidden = network.decoder.changes(start, end, steps)

        rows, count, slots = len(seen.index), len(seen.groups), len(seen.groups) * network.config.slots
        if slots and len(source) == rows:
            source = self._with_slots(source, seen)
        residual, strain = (
            torch.from_numpy(np.pad(own, ((0, slots), (0, 0))) if slots else own)
            for own in (self._own_travel(changes, name, seen, steps) for name in ("wobble", "strain"))
        )
        tokens = torch.from_numpy(np.r_[seen.tokens, len(seen.anchors) + np.arange(slots)])
        index = np.r_[seen.index, np.arange(count).repeat(network.config.slots)]
        centroids, _ = group_extents(as_numpy(source.means)[:rows], seen.index, count)
        existence = None
        if network.decoder.fate is not None:
            fate = network.decoder.fate(hidden)
            before = torch.ones(len(source)) if source.existence is None else source.existence.cpu().float()
            existence, newborn = later_existence(before, fate.cpu()[tokens])
            if slots:
                places = self._birthplaces(fate, start, source, seen, centroids, changes["shift"])
                residual[rows:] += newborn[rows:, None] * places

        strain = strain + state.strain
        allowed = levelled(strain)
        increment = Increment(
            changes["turn"],
            changes["shift"],
            start.orientations,
            residual,
            allowed - state.levelled_strain,
            existence,
        )
        mobility, reshaped = (
            np.pad(each, (0, slots), constant_values=1) for each in (seen.mobility, seen.reshaped)
        )
        gaussians, motion = moved(source, increment, index, centroids, mobility, reshaped)
        latent = network.latent(end, state.context)
        latent = replace(latent, tokens=tokens) if len(seen.anchors) else replace(latent, gaussians=None)
        later = Rollout(end, state.context, seen, state.time + steps * seen.interval, strain, allowed)
        return Step(later, gaussians, torch.from_numpy(motion), latent)

    def _actions(self, actions: Tensor | None) -> Tensor | None:
        size = self.network.config.action_size
        if actions is None or not size:
            return None
        if actions[0].numel() != size:
            raise InputError(
                f"{self.name} was trained on actions of {size} numbers, and this scene's have "
                f"{actions[0].numel()}; use the default model, which ignores them."
            )
        return actions.reshape(1, -1, size).to(self.device, torch.float32)

    @staticmethod
    def _own_travel(changes: dict[str, Tensor], name: str, seen: Observation, horizon: int) -> NDArray:
        shared = seen.wobbles if name == "wobble" else seen.strains
        _, steps, dimensions = shared.steps.shape
        filters = as_numpy(changes[name][: len(seen.anchors), dimensions : dimensions + steps])
        return shared.travel(seen.anchors, filters, len(seen.groups), horizon)

    def _with_slots(self, source: Gaussians, seen: Observation) -> Gaussians:
        """Each slot takes the looks of one of its group's Gaussians."""
        bank, first = self.network.bank(seen.window), len(seen.anchors)
        members = np.zeros(len(seen.groups), np.int64)
        members[seen.index[seen.anchors]] = seen.anchors
        rows = len(source)
        grown = source[np.r_[np.arange(rows), members.repeat(self.network.config.slots)]]
        grown = grown.replace(
            existence=torch.ones(len(grown)) if grown.existence is None else grown.existence
        )
        columns = grown.columns()
        columns["means"][rows:] = bank.means[first:].cpu().double() + torch.from_numpy(seen.origin)
        columns["scales"][rows:] = bank.axes[first:].diagonal(dim1=1, dim2=2)
        columns["existence"][rows:] = 0
        if "ids" in columns:
            columns["ids"][rows:] = -1
        return grown

    def _birthplaces(
        self,
        fate: Tensor,
        start: State,
        source: Gaussians,
        seen: Observation,
        centroids: NDArray,
        shift: Tensor,
    ) -> Tensor:
        bank: Bank = self.network.bank(seen.window)
        rows = np.r_[seen.anchors, len(seen.index) : len(source)]
        means, pivots = (
            on_device(points - seen.origin, self.device)
            for points in (as_numpy(source.means)[rows], centroids)
        )
        return birthplaces(fate, start, replace(bank, means=means, centroids=pivots), shift)[
            len(seen.anchors) :
        ].cpu()
