"""The paper network as a `Forecaster`, of the small scenes in fixed units that it can take."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.forecast import Step
from gsjepa.forecast.groups import Groups
from gsjepa.geometry.rotations import quat_to_matrix
from gsjepa.model.decoding import Bank
from gsjepa.model.moving import moved
from gsjepa.model.network import Interval
from gsjepa.model.paper.features import Features
from gsjepa.model.paper.state import State
from gsjepa.model.window import Layout, on_device
from gsjepa.scene import Gaussians, Trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.scene.timing import median_interval

if TYPE_CHECKING:
    from gsjepa.model.paper.network import PaperNetwork

_MOST_GAUSSIANS = 2048
# A scene is refused if its median Gaussian is this many times past the most extreme one of training.
_LEEWAY = 1.5
_EXCESSES = ("lie much farther from the origin", "are much larger or smaller", "move much faster")


@dataclass(frozen=True)
class Rollout:
    latent: State
    groups: Groups
    rows: Tensor  # (G,) the active rows of the context frame, on the CPU
    layout: Layout  # of those rows
    time: float
    interval: float  # the time of one step


class PaperForecaster:
    read_only = True

    def __init__(self, network: "PaperNetwork", name: str) -> None:
        self.network, self.name = network, name
        self.context = self.min_context = network.config.context

    def __repr__(self) -> str:
        return f"Forecaster({self.name!r}, on {self.device})"

    @property
    def device(self) -> torch.device:
        return self.network.encoder.extremes.device

    @torch.no_grad()
    def encode(self, history: Trajectory) -> Rollout:
        if len(history) < self.context:
            raise self._refusal(f"it needs {self.context} frames of history, not {len(history)}")
        groups, most = Groups.of(history[-1]), self.network.config.groups
        (rows,) = (groups.index >= 0).nonzero(as_tuple=True)
        if len(rows) > _MOST_GAUSSIANS:
            raise self._refusal(f"it attends to at most {_MOST_GAUSSIANS:,} Gaussians, not {len(rows):,}")
        if len(groups) > most:
            raise self._refusal(f"it has codes for {most} motion groups, not {len(groups)}")

        frames = [frame.to("cpu")[rows] for frame in reversed(history[-self.context :])]
        means, axes, seen = (
            on_device(torch.stack([column(frame) for frame in frames], 1), self.device)
            for column in (lambda frame: frame.means, _axes, lambda frame: frame.active)
        )
        scene = torch.zeros(len(groups), dtype=torch.int64, device=self.device)
        layout = Layout(groups.index[rows].to(self.device), scene, 1)
        features = Features.of(layout, means, axes, seen)
        familiar = features.magnitudes().median(0).values <= _LEEWAY * self.network.encoder.extremes
        if excesses := [excess for excess, fine in zip(_EXCESSES, familiar, strict=True) if not fine]:
            how = " and ".join(excesses)
            raise self._refusal(f"its units are fixed, and these Gaussians {how} than those it learned from")
        looks = on_device(torch.cat([frames[0].opacities[:, None], frames[0].colors], 1), self.device)
        state = self.network.encoder.encode(layout, features, looks, torch.ones_like(looks[:, :1]))
        return Rollout(
            state, groups, rows, layout, float(history.times[-1]), median_interval(history.times.numpy())
        )

    @torch.no_grad()
    def advance(self, state: Rollout, source: Gaussians, steps: int, actions: Tensor | None = None) -> Step:
        network, count = self.network, len(state.groups.index)
        if network.config.slots and len(source) == count:
            source = self._with_slots(source, state)
        layout = state.layout.with_slots(network.config.slots)
        rows = torch.cat([state.rows, torch.arange(count, count + len(layout.group) - len(state.rows))])
        bank = self._bank(source.to("cpu")[rows], layout)
        start = on_device([state.time], self.device)
        end = network.advance(state.latent, Interval(steps, start, self._actions(actions)))
        increment = network.decode(state.latent, end, bank, steps)

        tokens = torch.zeros(len(source), dtype=torch.int64).index_copy(0, rows, torch.arange(len(rows)))
        index = torch.full_like(tokens, -1).index_copy(0, rows, layout.group.cpu())
        existence = None if increment.existence is None else increment.existence.cpu()[tokens] * (index >= 0)
        residual, strain = increment.residual.cpu()[tokens], increment.strain.cpu()[tokens]
        gaussians, motion = moved(
            source,
            replace(increment, residual=residual, strain=strain, existence=existence),
            index.numpy(),
            as_numpy(bank.centroids.double()),
            np.ones(len(source), np.float32),
            np.ones(len(source), bool),
        )
        later = replace(state, latent=end, time=state.time + steps * state.interval)
        return Step(later, gaussians, torch.from_numpy(motion), replace(end.latent, tokens=tokens))

    def _bank(self, gaussians: Gaussians, layout: Layout) -> Bank:
        existence = torch.ones(len(gaussians)) if gaussians.existence is None else gaussians.existence
        means, axes, existence = (
            on_device(x, self.device) for x in (gaussians.means, _axes(gaussians), existence)
        )
        return Bank(layout, means, axes, existence, layout.pool_gaussians(means, existence[:, None]))

    def _with_slots(self, source: Gaussians, state: Rollout) -> Gaussians:
        """Each slot takes the looks of one of its group's Gaussians."""
        bank = self._bank(source.to("cpu")[state.rows], state.layout)
        bank = replace(bank, centroids=on_device(state.groups.centroids, self.device))
        spread = (bank.means - bank.layout.to_gaussians(bank.centroids)).square().sum(1, keepdim=True)
        bank, first = self.network.reserve(bank, bank.layout.pool_gaussians(spread).sqrt()), len(state.rows)
        members = torch.from_numpy(np.unique(as_numpy(state.layout.group), return_index=True)[1])
        slots = state.rows[members[bank.layout.group[first:].cpu()]]
        whole = source if source.existence is not None else source.replace(existence=torch.ones(len(source)))
        grown = whole[torch.cat([torch.arange(len(source)), slots])]
        fresh = {"means": bank.means[first:], "scales": bank.axes[first:, 0, :1], "existence": 0, "ids": -1}
        for name, column in grown.columns().items():
            if name in fresh:
                column[len(source) :] = torch.as_tensor(fresh[name]).to(column)
        return grown

    def _actions(self, actions: Tensor | None) -> Tensor | None:
        if actions is None or not (size := self.network.config.action_size):
            return None
        if actions[0].numel() != size:
            raise self._refusal(f"it was trained on actions of {size} numbers, not {actions[0].numel()}")
        return actions.reshape(1, -1, size).to(self.device, torch.float32)

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self.name} cannot forecast this scene: {reason}. Use the model `default`.")


def _axes(gaussians: Gaussians) -> Tensor:
    return quat_to_matrix(gaussians.quats) * gaussians.scales[:, None]
