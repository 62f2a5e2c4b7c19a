"""Symmetric positive definite 3x3 matrices: exponential, factors and distances."""

import math

import torch
from torch import Tensor

from gsjepa.geometry.rotations import normalize_quat, quat_multiply, quat_to_matrix
from gsjepa.geometry.singular import right_singular_vectors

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
        flat = ~_surely_round(covars.double()) & covars.sum((-1, -2)).isfinite()
        if not flat.any():
            return covars
        values, vectors = torch.linalg.eigh(covars[flat])
        lift = floor_scales(values.clamp(min=0).sqrt()).square() - values
        correction = torch.zeros_like(covars)
        correction[flat] = (vectors * lift[..., None, :]) @ vectors.mT
    return covars + correction


def symmetric_exp(matrices: Tensor) -> Tensor:
    """Eq. 30, by scaling and squaring, which is quicker than `matrix_exp`. (..., 3, 3) -> (..., 3, 3)."""
    sizes = matrices.detach().square().sum((-1, -2)).nan_to_num(0, 0)
    size = float(sizes.max().sqrt()) if sizes.numel() else 0
    squarings = math.ceil(math.log2(max(4 * size, 1)))
    # With the batch last, a product of small matrices runs in vector lanes.
    small = (matrices.reshape(-1, 3, 3) / 2**squarings).permute(1, 2, 0).contiguous()
    identity = torch.eye(3, dtype=small.dtype, device=small.device)[..., None]
    terms = 12 if small.dtype == torch.float64 else 6
    power = identity.add(small, alpha=1 / terms)
    for divisor in range(terms - 1, 0, -1):
        power = identity.add((small[:, :, None] * power).sum(1), alpha=1 / divisor)
    for _ in range(squarings):
        power = (power[:, :, None] * power).sum(1)
    return power.permute(2, 0, 1).contiguous().view(matrices.shape)


def affine_invariant_distance(a: Tensor, b: Tensor) -> Tensor:
    """The d_SPD of eq. 37: the norm of log(a^-1/2 b a^-1/2). (..., 3, 3), (..., 3, 3) -> (...)."""
    (xx, yy, zz, yx, zx, zy), theirs = _cholesky(a), _cholesky(b)
    # Singular values of the factors' quotient keep twice the digits of the covariances' own quotient.
    rows = _lower_triangle(*theirs).unbind(-2)
    first = rows[0] / xx[..., None]
    second = (rows[1] - yx[..., None] * first) / yy[..., None]
    third = (rows[2] - zx[..., None] * first - zy[..., None] * second) / zz[..., None]
    return _log_stretch(torch.stack([first, second, third], -2)).to(a.dtype)


def shape_distance(quats: Tensor, scales: Tensor, other_quats: Tensor, other_scales: Tensor) -> Tensor:
    """The same distance from (..., 4) and (..., 3), which need no factorising. -> (...) float64."""
    back = quats.double() * quats.new_tensor([1, -1, -1, -1])
    turn = quat_to_matrix(quat_multiply(normalize_quat(back), normalize_quat(other_quats.double())))
    ours, theirs = floor_scales(scales.double()), floor_scales(other_scales.double())
    return _log_stretch(turn * theirs[..., None, :] / ours[..., None])


def _log_stretch(quotient: Tensor) -> Tensor:
    """The norm of the logarithms of a matrix's squared singular values."""
    # A singular value's gradient needs none through its vectors.
    return (quotient @ right_singular_vectors(quotient.detach())).square().sum(-2).log().norm(dim=-1)


def log_cholesky(covars: Tensor) -> Tensor:
    """The Cholesky factor's log-diagonal, then its three lower entries. (..., 3, 3) -> (..., 6)."""
    xx, yy, zz, *lower = _cholesky(covars)
    return torch.stack([xx.log(), yy.log(), zz.log(), *lower], -1).to(covars.dtype)


def cholesky(covars: Tensor) -> Tensor:
    """Lower triangular axes of the same Gaussians. (..., 3, 3) -> (..., 3, 3)."""
    return _lower_triangle(*_cholesky(covars)).to(covars.dtype)


def _cholesky(covars: Tensor) -> tuple[Tensor, ...]:
    """The factor's diagonal and lower entries, in float64. LAPACK would take one matrix at a time."""
    xx, _, _, yx, yy, _, zx, zy, zz = floor_anisotropy(covars.double()).flatten(-2).unbind(-1)
    xx = xx.sqrt()
    yx, zx = yx / xx, zx / xx
    yy = (yy - yx * yx).sqrt()
    zy = (zy - zx * yx) / yy
    return xx, yy, (zz - zx * zx - zy * zy).sqrt(), yx, zx, zy


def _lower_triangle(xx: Tensor, yy: Tensor, zz: Tensor, yx: Tensor, zx: Tensor, zy: Tensor) -> Tensor:
    zero = torch.zeros_like(xx)
    return torch.stack([xx, zero, zero, yx, yy, zero, zx, zy, zz], -1).unflatten(-1, (3, 3))


def _surely_round(covars: Tensor) -> Tensor:
    """The least eigenvalue is at least the determinant over the sum of the principal minors."""
    xx, _, _, yx, yy, _, zx, zy, zz = covars.flatten(-2).unbind(-1)
    trace, minor = xx + yy + zz, yy * zz - zy * zy
    minors = minor + xx * (yy + zz) - yx * yx - zx * zx
    determinant = xx * minor - yx * (yx * zz - 2 * zy * zx) - zx * zx * yy
    least = (trace / MAX_ANISOTROPY**2).clamp(min=_SMALLEST_VARIANCE)
    return (determinant > least * minors) & (minors > least * trace) & (trace > 0)
