"""The full objective (eq. 49), as Algorithm 1 computes it for one batch and one route."""

from collections import defaultdict
from copy import deepcopy

import torch
from torch import Tensor, nn

from gsjepa.forecast.routes import Partition
from gsjepa.model.decoding import Bank
from gsjepa.model.network import Network
from gsjepa.model.window import Window
from gsjepa.training.batches import Batch
from gsjepa.training.losses import (
    Plan,
    Plans,
    gaussian_distance,
    hierarchical_distance,
    motion_distance,
    representation_penalty,
    stop_gradient,
)
from gsjepa.training.priors import Structure
from gsjepa.training.routes import Cut, length_unit, travel
from gsjepa.training.settings import Loss


class Objective(nn.Module):
    """The student network, its teacher, and the losses between them."""

    def __init__(self, network: Network, loss: Loss) -> None:
        super().__init__()
        self.network, self.loss = network, loss
        self.teacher = deepcopy(network.encoder).requires_grad_(False)
        self._followers, self._leaders = list(self.teacher.parameters()), list(network.encoder.parameters())

    @torch.no_grad()
    def update_teacher(self, momentum: float) -> None:
        """Eq. 10."""
        torch._foreach_lerp_(self._followers, self._leaders, 1 - momentum)

    def forward(self, batch: Batch, route: Partition) -> tuple[Tensor, dict[str, Tensor]]:
        """The weighted total, and each term before its weight. A term with no weight is not computed."""
        network, loss = self.network, self.loss
        window = batch.window()
        state, bank = network.encoder(window), network.bank(window)
        cuts = travel(network, batch, state, bank, route)
        parts: dict[str, list[Tensor]] = defaultdict(list)
        structure = Structure.of(window) if loss.rigid or loss.smooth or loss.static else None
        same = {
            "scene": Plan.identity(bank.means.new_ones(batch.layout.scenes)),
            "groups": Plan.identity(bank.means.new_ones(len(bank.centroids))),
            "gaussians": Plan.identity(torch.ones_like(bank.existence)),
        }
        discounts = []
        for cut in cuts:
            future, plans = batch.window(cut.horizon), batch.plans(cut.horizon)
            scored = loss.every_cut or cut is cuts[-1]
            direct = network.latent(cut.direct.state, state)
            composed = direct if cut is cuts[0] else network.latent(cut.composed.state, state)
            if loss.path or (loss.endpoint and scored):
                with torch.no_grad():
                    target = network.latent(self.teacher(future), state)
                parts["path"].append(hierarchical_distance(composed, target, plans))
                if scored:
                    discounts.append(loss.discount ** (cut.horizon - 1))
                    parts["endpoint"].append(hierarchical_distance(direct, target, plans))
            if loss.composition and cut is not cuts[0]:
                both_ways = ((direct, stop_gradient(composed)), (composed, stop_gradient(direct)))
                parts["composition"] += [
                    hierarchical_distance(ours, fixed, same) for ours, fixed in both_ways
                ]

            unit = bank.layout.to_groups(length_unit(batch, cut.horizon, loss.relative))
            if scored or loss.composed_geometry:
                error = self._geometry(cut.direct.bank, future, plans, unit)
                if loss.composed_geometry and cut is not cuts[0]:
                    error = (error + self._geometry(cut.composed.bank, future, plans, unit)) / 2
                parts["geometry"].append(error)
            for arrival in (cut.direct, cut.composed) if structure else ():
                assert structure is not None
                lengths = bank.layout.to_gaussians(unit)
                for name, value in structure.penalties(
                    arrival.source, arrival.bank, arrival.increment, lengths
                ).items():
                    parts[name].append(value)

        parts["representation"] = [
            representation_penalty(each) for each in (network.latent(state, state), direct)
        ]
        terms = {name: torch.stack(values).mean() for name, values in parts.items()}
        if discounts:
            weights = unit.new_tensor(discounts)
            terms["endpoint"] = torch.stack(parts["endpoint"]) @ weights / weights.sum()
        if len(cuts) > 1:
            terms |= self._geometry_composition(cuts[-1], window, unit)
        return torch.stack([getattr(loss, name) * term for name, term in terms.items()]).sum(), terms

    def _geometry(self, bank: Bank, future: Window, plans: Plans, unit: Tensor) -> Tensor:
        """Eq. 37."""
        plan, axes = plans["gaussians"], future.axes[:, 0]
        offsets = (
            torch.sub(*plan.ends(bank.means, future.means[:, 0]))
            / bank.layout.to_gaussians(unit)[plan.sources]
        )
        total = plan.mean(gaussian_distance(offsets, *plan.ends(bank.covars, axes @ axes.mT), self.loss))
        if self.network.config.existence:
            known = bank.layout.to_gaussians(
                bank.layout.to_groups(plans["scene"].existence(bank.layout.scenes))
            )
            truth, guess = plan.existence(len(known)), bank.existence.clamp(1e-6, 1 - 1e-6)
            surprise = -(truth * guess.log() + (1 - truth) * (1 - guess).log())
            total = total + self.loss.existence * (surprise * known).sum() / known.sum().clamp(min=1)
        return total

    def _geometry_composition(self, cut: Cut, window: Window, unit: Tensor) -> dict[str, Tensor]:
        """Eq. 43. Both routes move the same slots, so their plan is the identity."""
        terms, direct, composed = {}, cut.direct.bank, cut.composed.bank
        if self.loss.se3:
            motions = cut.direct.motion, cut.composed.motion
            terms["se3"] = motion_distance(*motions, window.centroids, unit, window.radii, self.loss).mean()
        if self.loss.match:
            offsets = (direct.means - composed.means) / direct.layout.to_gaussians(unit)
            apart = gaussian_distance(offsets, direct.covars, composed.covars, self.loss)
            terms["match"] = (
                apart + self.loss.existence * (direct.existence - composed.existence).square()
            ).mean()
        return terms
