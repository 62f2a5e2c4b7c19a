"""The structural priors (eqs. 44 to 46). What is rigid, alike or still is judged from the context alone."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from gsjepa.model.decoding import Bank, Increment
from gsjepa.model.window import Window
from gsjepa.scene.arrays import as_numpy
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
        gap, nearest = _nearest_in_group(means, layout.group)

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
        spans = [_spans(bank.means / unit, self.rigid).norm(dim=1) for bank in (after, before)]
        drift = ((after.means - before.means) / unit)[self.still.sources]
        return {
            "rigid": self.rigid.mean((spans[0] - spans[1]).square()),
            "smooth": self.alike.mean(_spans(increment.residual / unit, self.alike).square().sum(1)),
            "static": self.still.mean(drift.square().sum(1)),
        }


def _nearest_in_group(means: Tensor, groups: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's distance to its nearest neighbour, and that row. One that is alone is infinitely far."""
    points, own = as_numpy(means).astype(float), np.arange(len(means))
    # A fourth coordinate sets the groups farther apart than any two points.
    width = 2 * np.ptp(points) + 1
    points = np.c_[points, 2 * width * as_numpy(groups)]
    gaps, found = KDTree(points).query(points, 2, distance_upper_bound=width)
    other = np.where(found[:, 1] == own, found[:, 0], found[:, 1])
    nearest = np.where(np.isfinite(gaps[:, 1]), other, own)
    return means.new_tensor(gaps[:, 1]), groups.new_tensor(nearest)


def _spans(values: Tensor, pairs: Plan) -> Tensor:
    return torch.sub(*pairs.ends(values, values))
