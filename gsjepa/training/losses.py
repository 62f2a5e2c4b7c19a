"""The distances that the objective is made of, each for any architecture."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from gsjepa.forecast.latent import Latent, token_distance
from gsjepa.geometry.rotations import matrix_to_rotvec
from gsjepa.geometry.se3 import about, rigid, se3_distance
from gsjepa.geometry.spd import affine_invariant_distance, log_cholesky
from gsjepa.model.decoding import Bank
from gsjepa.training.settings import Loss

_EPSILON = 1e-12
_TARGET_DEVIATION = 0.5
_COVARIANCE_PENALTY = 0.05


@dataclass(frozen=True)
class Plan:
    """The edges of a transport plan. Its masses are data: no gradient flows through them."""

    sources: Tensor  # (E,)
    targets: Tensor  # (E,)
    mass: Tensor  # (E,)

    @classmethod
    def identity(cls, mass: Tensor) -> "Plan":
        (rows,) = mass.nonzero(as_tuple=True)
        return cls(rows, rows, mass[rows])

    def ends(self, ours: Tensor, theirs: Tensor) -> tuple[Tensor, Tensor]:
        return ours.index_select(0, self.sources), theirs.index_select(0, self.targets)

    def mean(self, values: Tensor) -> Tensor:
        """Of (E,) values, by mass."""
        mass = self.mass.detach()
        return (mass * values).sum() / (mass.sum() + _EPSILON)

    def existence(self, slots: int) -> Tensor:
        """Eq. 38: the share of each slot's unit mass that real targets take from the dustbin."""
        return self.mass.new_zeros(slots).index_add(0, self.sources, self.mass.detach()).clamp(max=1)


Plans = dict[str, Plan]
"""By level: scene, groups and gaussians."""


def hierarchical_distance(a: Latent, b: Latent, plans: Plans | None = None) -> Tensor:
    """Eq. 15, with the levels weighted equally. With no plans, the same rows correspond."""
    ours, theirs = a.levels(), b.levels()
    terms = [
        token_distance(level, ours[level], theirs[level]).mean()
        if plans is None
        else plans[level].mean(token_distance(level, *plans[level].ends(ours[level], theirs[level])))
        for level in ours
    ]
    return torch.stack(terms).mean()


def two_way_distance(direct: Latent, composed: Latent) -> Tensor:
    """Eq. 23 with both weights a half. Its two terms are equal, and each passes the gradient to one side."""
    distance = hierarchical_distance(direct, composed)
    return (distance + distance.detach()) / 2


def representation_penalty(latent: Latent) -> Tensor:
    """Eq. 48 as D.1.2 has it."""
    terms = []
    for tokens in latent.levels().values():
        centred = tokens - tokens.mean(0)
        scatter = centred.T @ centred
        variance, covariance = scatter.diagonal() / len(tokens), scatter / max(len(tokens) - 1, 1)
        redundancy = (covariance.square().sum() - covariance.diagonal().square().sum()) / tokens.shape[1]
        collapse = (_TARGET_DEVIATION - (variance + 1e-4).sqrt()).relu().square().mean()
        terms.append(collapse + _COVARIANCE_PENALTY * redundancy)
    return torch.stack(terms).mean()


def gaussian_distance(offsets: Tensor, ours: Tensor, theirs: Tensor, loss: Loss) -> Tensor:
    """The bracket of eq. 37, from the offsets of centres (E, 3) and two sets of covariances (E, 3, 3)."""
    distance = offsets.norm(dim=-1)
    huber = functional.smooth_l1_loss(distance, torch.zeros_like(distance), reduction="none", beta=loss.huber)
    total = loss.centre * huber
    if not loss.covariance:
        return total
    # Apple's MPS has no float64, which flat Gaussians need.
    if ours.is_mps:
        ours, theirs = ours.cpu(), theirs.cpu()
    if loss.covariance_distance == "affine-invariant":
        return total + loss.covariance * affine_invariant_distance(ours, theirs).to(total.device)
    if loss.relative:
        size = theirs.detach().diagonal(dim1=1, dim2=2).mean(-1)[:, None, None] + 1e-30
        ours, theirs = ours / size, theirs / size
    shapes = functional.smooth_l1_loss(log_cholesky(ours), log_cholesky(theirs), reduction="none").mean(-1)
    return total + loss.covariance * shapes.to(total.device)


def bank_distance(a: Bank, b: Bank, unit: Tensor, loss: Loss) -> Tensor:
    """(G,) the bracket of eq. 42 between the same slots, with lengths in `unit` (M, 1)."""
    apart = gaussian_distance((a.means - b.means) / a.layout.to_gaussians(unit), a.covars, b.covars, loss)
    return apart + loss.existence * (a.existence - b.existence).square()


def motion_distance(
    a: Tensor, b: Tensor, centroids: Tensor, unit: Tensor, radii: Tensor, loss: Loss
) -> Tensor:
    """Between groups' motions (M, 4, 4), written about their centroids (M, 3), with lengths in `unit` (M, 1).

    Where lengths are relative, a turn counts by how far it moves the group's Gaussians, `radii` (M, 1) out.
    """
    if loss.se3_distance == "controlled":
        a, b = about(a, -centroids), about(b, -centroids)
        turn = matrix_to_rotvec(a[:, :3, :3].mT @ b[:, :3, :3])
        return (turn.square().sum(-1) + (a[:, :3, 3] - b[:, :3, 3]).square().sum(-1) + _EPSILON).sqrt()
    length = radii + unit if loss.relative else unit
    a, b = (rigid(motion[:, :3, :3], motion[:, :3, 3] / length) for motion in (a, b))
    return se3_distance(a, b) * (length / unit)[:, 0]
