"""A decoder's output (eq. 28), and the differentiable update that it stands for (eqs. 29 to 33)."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from gsjepa.geometry.rotations import rotate, rotvec_to_matrix
from gsjepa.geometry.spd import symmetric_exp
from gsjepa.model.window import Layout


@dataclass(frozen=True)
class Bank:
    """The geometry of a batch's slots (eq. 53): its Gaussians, then any reserved slots."""

    layout: Layout
    means: Tensor  # (G, 3)
    axes: Tensor  # (G, 3, 3), with covariance = axes @ axes.mT
    existence: Tensor  # (G,)
    centroids: Tensor  # (M, 3)

    @cached_property
    def covars(self) -> Tensor:
        return self.axes @ self.axes.mT


@dataclass(frozen=True)
class Increment:
    """Each group turns about its centroid and shifts. First, each Gaussian is displaced and strained."""

    turn: Tensor  # (M, 3) rotation vector
    shift: Tensor  # (M, 3)
    basis: Tensor  # (M, 3, 3) the axes that `residual` and `strain` are written in, before the turn
    residual: Tensor  # (G, 3)
    strain: Tensor  # (G, 6): xx, yy, zz, then yz, xz and xy times root 2
    existence: Tensor | None = None  # (G,) at the end; None means unchanged


def advanced(bank: Bank, increment: Increment) -> Bank:
    spread = bank.layout.to_gaussians
    rotation, basis = spread(rotvec_to_matrix(increment.turn)), spread(increment.basis)
    centroids = bank.centroids + increment.shift
    offsets = bank.means - spread(bank.centroids) + rotate(basis, increment.residual)
    stretch = symmetric_exp(basis @ unpack_symmetric(increment.strain) @ basis.mT)
    existence = bank.existence if increment.existence is None else increment.existence
    means = spread(centroids) + rotate(rotation, offsets)
    return Bank(bank.layout, means, rotation @ stretch @ bank.axes, existence, centroids)


def unpack_symmetric(packed: Tensor) -> Tensor:
    """(G, 6) -> (G, 3, 3)."""
    entries = torch.cat([packed[:, :3], packed[:, 3:] * 0.5**0.5], -1)
    return entries[:, [0, 5, 4, 5, 1, 3, 4, 3, 2]].unflatten(-1, (3, 3))
