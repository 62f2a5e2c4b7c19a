"""The structural priors (eqs. 44 to 46). What is rigid, alike or still is judged from the context alone."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gsjepa.model.decoding import Bank, Increment
from gsjepa.model.window import Window
from gsjepa.training.losses import Plan

# A group is rigid if its Gaussians' own motion is under this share of its pace.
_RIGID = 0.05
# A Gaussian is still if it is slower than this share of its scene.
_STILL = 0.02


@dataclass(frozen=True)
class Structure:
    rigid: Plan  # neighbours within rigid groups
    alike: Plan  # neighbours, by their compatibility kappa
    still: Plan

    @classmethod
    def of(cls, window: Window) -> "Structure":
        layout, means = window.layout, window.means[:, 0]
        rows = torch.arange(len(means), device=means.device)
        apart = torch.cdist(means, means, compute_mode="donot_use_mm_for_euclid_dist")
        apart = apart.masked_fill(
            (layout.group[:, None] != layout.group) | (rows[:, None] == rows), torch.inf
        )
        gap, nearest = apart.min(1)

        own = window.wobbles.flatten(1)
        wobble = own.norm(dim=1, keepdim=True)
        pace = window.shifts.flatten(1).norm(dim=1, keepdim=True)
        pace = pace + window.turns.flatten(1).norm(dim=1, keepdim=True) * window.radii
        rigid = layout.to_gaussians(layout.pool_gaussians(wobble) <= _RIGID * pace)[:, 0] & gap.isfinite()
        unlike = (own - own[nearest]).norm(dim=1) / (wobble + wobble[nearest] + 1e-30)[:, 0]
        kappa = torch.exp(-(gap / (layout.to_gaussians(window.radii)[:, 0] + 1e-30)).square()) * (1 - unlike)
        speed = layout.to_gaussians(pace) + wobble
        scene_speed = layout.to_gaussians(layout.to_groups(layout.pool_groups(layout.pool_gaussians(speed))))
        still = (speed <= _STILL * scene_speed)[:, 0]
        return cls(
            Plan(rows, nearest, rigid.float()), Plan(rows, nearest, kappa), Plan.identity(still.float())
        )

    def penalties(self, before: Bank, after: Bank, increment: Increment, unit: Tensor) -> dict[str, Tensor]:
        """For one decoded interval, with lengths in `unit` (G, 1)."""
        stretch = _spans(after.means / unit, self.rigid).norm(dim=1) - _spans(
            before.means / unit, self.rigid
        ).norm(dim=1)
        drift = ((after.means - before.means) / unit)[self.still.sources]
        return {
            "rigid": self.rigid.mean(stretch.square()),
            "smooth": self.alike.mean(_spans(increment.residual / unit, self.alike).square().sum(1)),
            "static": self.still.mean(drift.square().sum(1)),
        }


def _spans(values: Tensor, pairs: Plan) -> Tensor:
    return torch.sub(*pairs.ends(values, values))
