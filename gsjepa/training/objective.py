"""The full objective (eq. 49), as Algorithm 1 computes it for one batch and one route."""

from collections import defaultdict
from copy import deepcopy
from functools import cache
from statistics import fmean

import torch
from torch import Tensor, nn

from gsjepa.forecast.routes import Partition
from gsjepa.model.decoding import Bank
from gsjepa.model.network import Network
from gsjepa.training.batches import Batch
from gsjepa.training.losses import (
    Plans,
    bank_distance,
    gaussian_distance,
    hierarchical_distance,
    motion_distance,
    representation_penalty,
    two_way_distance,
)
from gsjepa.training.priors import Structure
from gsjepa.training.routes import Cut, Departure, length_unit
from gsjepa.training.settings import Loss

Parts = dict[str, list[Tensor]]
"""By the name of its weight, the values that a term is the mean of."""


class Objective(nn.Module):
    """The student network, its teacher, and the losses between them."""

    def __init__(self, network: Network, loss: Loss) -> None:
        super().__init__()
        self.network, self.loss = network, loss
        self.teacher = deepcopy(network.encoder).requires_grad_(False)
        self._followers: list[Tensor] = list(self.teacher.parameters())
        self._leaders: list[Tensor] = list(network.encoder.parameters())

    @torch.no_grad()
    def update_teacher(self, momentum: float) -> None:
        """Eq. 10."""
        torch._foreach_lerp_(self._followers, self._leaders, 1 - momentum)

    def forward(self, batch: Batch, route: Partition) -> tuple[Tensor, dict[str, Tensor]]:
        """The weighted total, and each term before its weight. A term with no weight is not computed."""
        start = Departure.of(self.network, batch, self.loss.jitter)
        cuts = start.travel(route)
        plans = [batch.plans(cut.horizon) for cut in cuts]
        units = [batch.layout.to_groups(length_unit(batch, cut.horizon, self.loss.relative)) for cut in cuts]
        parts = self._latent_terms(start, cuts, plans) | self._geometry(batch, cuts, plans, units)
        parts |= self._priors(batch, cuts, units) | self._geometry_composition(batch, cuts[-1], units[-1])
        terms = {name: torch.stack(values).mean() for name, values in parts.items() if values}
        weighted = [getattr(self.loss, name) * term for name, term in terms.items()]
        return sum(weighted, start.bank.means.new_zeros(())), terms

    def _latent_terms(self, start: Departure, cuts: list[Cut], plans: list[Plans]) -> Parts:
        """Eqs. 16, 21, 23 and 48."""
        loss, last = self.loss, cuts[-1]
        latent = cache(lambda place: self.network.latent(place.state, start.state))
        scored = [cut.horizon for cut in cuts if loss.endpoint and (loss.every_cut or cut is last)]
        discounts = {horizon: loss.discount ** (horizon - scored[0]) for horizon in scored}
        parts: Parts = defaultdict(list)
        for cut, plan in zip(cuts, plans, strict=True):
            if loss.path or cut.horizon in scored:
                with torch.no_grad():
                    target = self.network.latent(self.teacher(start.batch.window(cut.horizon)), start.state)
            if loss.path:
                parts["path"].append(hierarchical_distance(latent(cut.composed), target, plan))
            if cut.horizon in scored:
                weight = discounts[cut.horizon] / fmean(discounts.values())
                known = loss.path and cut.composed is cut.direct
                distance = (
                    parts["path"][-1] if known else hierarchical_distance(latent(cut.direct), target, plan)
                )
                parts["endpoint"].append(weight * distance)
            if loss.composition and cut.composed is not cut.direct:
                parts["composition"].append(two_way_distance(latent(cut.direct), latent(cut.composed)))
        if loss.representation:
            parts["representation"] = [representation_penalty(latent(each)) for each in (start, last.direct)]
        return parts

    def _geometry(self, batch: Batch, cuts: list[Cut], plans: list[Plans], units: list[Tensor]) -> Parts:
        """Eq. 39, with the routes averaged at each cut."""
        errors = []
        for cut, plan, unit in zip(cuts, plans, units, strict=True) if self.loss.geometry else ():
            both = self.loss.composed_geometry and cut.composed is not cut.direct
            banks = [cut.direct.bank, cut.composed.bank] if both else [cut.direct.bank]
            truth = batch.truth(cut.horizon)
            errors.append(torch.stack([self._error(bank, *truth, plan, unit) for bank in banks]).mean())
        return {"geometry": errors}

    def _error(self, bank: Bank, means: Tensor, covars: Tensor, plans: Plans, unit: Tensor) -> Tensor:
        """Eq. 37."""
        plan, layout = plans["gaussians"], bank.layout
        offsets = torch.sub(*plan.ends(bank.means, means)) / layout.to_gaussians(unit)[plan.sources]
        total = plan.mean(gaussian_distance(offsets, *plan.ends(bank.covars, covars), self.loss))
        if self.network.config.existence:
            known = layout.to_gaussians(layout.to_groups(plans["scene"].existence(layout.scenes)))
            truth, guess = plan.existence(len(known)), bank.existence.clamp(1e-6, 1 - 1e-6)
            surprise = -(truth * guess.log() + (1 - truth) * (1 - guess).log())
            total = total + self.loss.existence * (surprise * known).sum() / known.sum().clamp(min=1)
        return total

    def _priors(self, batch: Batch, cuts: list[Cut], units: list[Tensor]) -> Parts:
        """Eq. 47, over the direct intervals and the composed segments."""
        parts: Parts = defaultdict(list)
        if self.loss.rigid or self.loss.smooth or self.loss.static:
            structure = Structure.of(batch.window())
            for cut, unit in zip(cuts, units, strict=True):
                for leg in (cut.direct, cut.composed):
                    lengths = leg.bank.layout.to_gaussians(unit)
                    for name, value in structure.penalties(
                        leg.source, leg.bank, leg.increment, lengths
                    ).items():
                        parts[name].append(value)
        return parts

    def _geometry_composition(self, batch: Batch, cut: Cut, unit: Tensor) -> Parts:
        """Eq. 43. Both routes move the same slots, so their plan is the identity."""
        parts: Parts = {}
        if self.loss.se3 and cut.composed is not cut.direct:
            centroids, radii = cut.direct.source.centroids, batch.groups["radii"][:, 0]
            apart = motion_distance(cut.direct.motion, cut.composed.motion, centroids, unit, radii, self.loss)
            parts["se3"] = [apart.mean()]
        if self.loss.match and cut.composed is not cut.direct:
            parts["match"] = [bank_distance(cut.direct.bank, cut.composed.bank, unit, self.loss).mean()]
        return parts
