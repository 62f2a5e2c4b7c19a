"""Symmetric positive definite 3x3 matrices: logarithm, exponential and distances."""

from typing import Any

import torch
from torch import Tensor

MAX_ANISOTROPY = 1e3
"""The greatest ratio of standard deviations. Flatter Gaussians are not positive definite in float32."""

_SMALLEST_VARIANCE = 1e-30


def floor_scales(scales: Tensor) -> Tensor:
    """Standard deviations whose covariance is safe to invert. (..., 3) -> (..., 3)."""
    scales = scales.abs()
    floor = (scales.amax(-1, keepdim=True) / MAX_ANISOTROPY).clamp(min=_SMALLEST_VARIANCE**0.5)
    return scales.maximum(floor)


def floor_anisotropy(covars: Tensor) -> Tensor:
    """Covariances made just round enough to be positive definite. (..., 3, 3) -> (..., 3, 3)."""
    with torch.no_grad():
        values, vectors = torch.linalg.eigh(covars)
        lift = floor_scales(values.clamp(min=0).sqrt()).square() - values
        correction = (vectors * lift[..., None, :]) @ vectors.mT
    return covars + correction


def symmetric_exp(matrices: Tensor) -> Tensor:
    """Eq. 30. (..., 3, 3) -> (..., 3, 3)."""
    return torch.linalg.matrix_exp(matrices)


def spd_log(covars: Tensor) -> Tensor:
    """(..., 3, 3) -> (..., 3, 3)."""
    return _Logarithm.apply(floor_anisotropy(covars))


def affine_invariant_distance(a: Tensor, b: Tensor) -> Tensor:
    """The d_SPD of eq. 37: the norm of log(a^-1/2 b a^-1/2). (..., 3, 3), (..., 3, 3) -> (...)."""
    root_a, root_b = _cholesky(a), _cholesky(b)
    # Singular values of the factors' quotient keep twice the digits of the covariances' own quotient.
    stretches = torch.linalg.svdvals(torch.linalg.solve_triangular(root_a, root_b, upper=False))
    return 2 * stretches.log().norm(dim=-1).to(a.dtype)


def log_cholesky(covars: Tensor) -> Tensor:
    """The Cholesky factor's log-diagonal, then its three lower entries. (..., 3, 3) -> (..., 6)."""
    root = _cholesky(covars)
    lower = root[..., [1, 2, 2], [0, 0, 1]]
    return torch.cat([root.diagonal(dim1=-2, dim2=-1).log(), lower], -1).to(covars.dtype)


def _cholesky(covars: Tensor) -> Tensor:
    return torch.linalg.cholesky(floor_anisotropy(covars.double()))


class _Logarithm(torch.autograd.Function):
    """The gradient of `eigh` is infinite at repeated eigenvalues, though the logarithm's is not."""

    @staticmethod
    def forward(ctx: Any, covars: Tensor) -> Tensor:
        values, vectors = torch.linalg.eigh((covars + covars.mT) / 2)
        ctx.save_for_backward(values, vectors)
        return (vectors * values.log()[..., None, :]) @ vectors.mT

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        values, vectors = ctx.saved_tensors
        row, column = values[..., :, None], values[..., None, :]
        gap = (row - column) / column
        # Daleckii-Krein: the divided differences of log, which tend to its derivative.
        slopes = torch.where(gap == 0, 1, gap.log1p() / gap) / column
        return vectors @ (slopes * (vectors.mT @ ((grad + grad.mT) / 2) @ vectors)) @ vectors.mT
