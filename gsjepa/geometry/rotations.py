"""SO(3): quaternions (wxyz), rotation vectors and matrices, with finite gradients at angles 0 and pi."""

import torch
from torch import Tensor

# Below this squared angle a Taylor series replaces a ratio that tends to 0/0.
_SMALL = 1e-4


def normalize_quat(quats: Tensor) -> Tensor:
    """Unit quaternions; a zero quaternion is the identity. (..., 4) -> (..., 4)."""
    squared = quats.square().sum(-1, keepdim=True)
    zero = squared == 0
    return torch.where(zero, quats.new_tensor([1, 0, 0, 0]), quats * (squared + zero).rsqrt())


def quat_multiply(a: Tensor, b: Tensor) -> Tensor:
    """The rotation `b`, then `a`. (..., 4), (..., 4) -> (..., 4)."""
    aw, ax, ay, az = a.unbind(-1)
    bw, bx, by, bz = b.unbind(-1)
    w = aw * bw - ax * bx - ay * by - az * bz
    x = aw * bx + ax * bw + ay * bz - az * by
    y = aw * by - ax * bz + ay * bw + az * bx
    z = aw * bz + ax * by - ay * bx + az * bw
    return torch.stack([w, x, y, z], -1)


def quat_to_matrix(quats: Tensor) -> Tensor:
    """Quaternions of any length. (..., 4) -> (..., 3, 3)."""
    w, x, y, z = normalize_quat(quats).unbind(-1)
    entries = [
        *(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        *(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        *(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    ]
    return torch.stack(entries, -1).unflatten(-1, (3, 3))


def matrix_to_quat(matrices: Tensor) -> Tensor:
    """(..., 3, 3) -> (..., 4)."""
    xx, xy, xz, yx, yy, yz, zx, zy, zz = matrices.flatten(-2).unbind(-1)
    # Each row is the quaternion times one of its own components; the largest is the best conditioned.
    entries = [
        *(1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        *(zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        *(xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        *(yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    ]
    rows = torch.stack(entries, -1).unflatten(-1, (4, 4))
    best = rows.diagonal(dim1=-2, dim2=-1).argmax(-1)
    return normalize_quat(rows.take_along_dim(best[..., None, None], -2).squeeze(-2))


def rotvec_to_quat(rotvecs: Tensor) -> Tensor:
    """(..., 3) -> (..., 4)."""
    squared = rotvecs.square().sum(-1, keepdim=True)
    small = squared < _SMALL
    angle = torch.where(small, 1, squared).sqrt()
    real = torch.where(small, 1 - squared / 8 + squared**2 / 384, (angle / 2).cos())
    gain = torch.where(small, 0.5 - squared / 48 + squared**2 / 3840, (angle / 2).sin() / angle)
    return torch.cat([real, gain * rotvecs], -1)


def quat_to_rotvec(quats: Tensor) -> Tensor:
    """The shorter way round, so the angle is at most pi. (..., 4) -> (..., 3)."""
    quats = normalize_quat(quats)
    quats = torch.where(quats[..., :1] < 0, -quats, quats)
    real, axis = quats[..., :1], quats[..., 1:]
    squared = axis.square().sum(-1, keepdim=True)
    small = squared < _SMALL
    sine = torch.where(small, 1, squared).sqrt()
    series = 2 + squared / 3 + 3 * squared**2 / 20
    return torch.where(small, series, 2 * torch.atan2(sine, real) / sine) * axis


def rotvec_to_matrix(rotvecs: Tensor) -> Tensor:
    """(..., 3) -> (..., 3, 3)."""
    # Rodrigues' formula in half angles, which do not cancel. The addend keeps 0/0 away.
    half = (rotvecs.square().sum(-1) + 1e-24).sqrt()[..., None, None] / 2
    basis = torch.eye(3, dtype=rotvecs.dtype, device=rotvecs.device)
    skew = torch.linalg.cross(basis.expand(*rotvecs.shape, 3), rotvecs[..., None, :]) * (half.sin() / half)
    return basis + half.cos() * skew + skew @ skew / 2


def matrix_to_rotvec(matrices: Tensor) -> Tensor:
    """(..., 3, 3) -> (..., 3)."""
    return quat_to_rotvec(matrix_to_quat(matrices))


def rotate(matrices: Tensor, vectors: Tensor) -> Tensor:
    """(..., 3, 3), (..., 3) -> (..., 3)."""
    return (matrices @ vectors[..., None])[..., 0]
