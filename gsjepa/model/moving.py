"""`decoding.advanced` for forecasts: compiled, in float64, and straight to quaternions and scales."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from gsjepa.model import small_matrices as m3
from gsjepa.model.decoding import Increment
from gsjepa.model.harmonics import rotated_harmonics
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy
from gsjepa.threads import in_parallel

_SWEEPS = 8
_ORTHOGONAL = 1e-10  # the squared cosine between two axes at which a sweep leaves them alone


def moved(
    source: Gaussians,
    increment: Increment,
    index: NDArray,
    centroids: NDArray,
    mobility: NDArray,
    reshaped: NDArray,
) -> tuple[Gaussians, NDArray]:
    """The Gaussians after `increment`, and each group's motion (M, 4, 4) in world coordinates.

    `index` (N,) is each row's group, or negative to leave it alone. A centre goes the share `mobility` (N,)
    of its way, and a shape changes only where `reshaped` (N,) is set.
    """
    turn, shift, basis = (
        as_numpy(x).astype(np.float64) for x in (increment.turn, increment.shift, increment.basis)
    )
    motion = np.tile(np.eye(4), (len(turn), 1, 1))
    motion[:, :3, :3] = rotation = Rotation.from_rotvec(turn).as_matrix()
    motion[:, :3, 3] = centroids + shift - np.einsum("mij,mj->mi", rotation, centroids)
    means, quats, scales = (as_numpy(values).copy() for values in (source.means, source.quats, source.scales))
    own = as_numpy(increment.residual), as_numpy(increment.strain)
    in_parallel(_move, len(source), means, quats, scales, index, mobility, reshaped, motion, basis, *own)
    changes = {"means": torch.from_numpy(means).to(source.means.device), "quats": quats, "scales": scales}
    if source.sh is not None:
        changes["sh"] = rotated_harmonics(as_numpy(source.sh), rotation, np.where(reshaped, index, -1))
    if increment.existence is not None:
        changes["existence"] = increment.existence
    return source.replace(**changes), motion


@m3.inlined
def _exp(strain: m3.Matrix) -> m3.Matrix:
    """By a Taylor series and two squarings: good to 1e-6 for the strains that decoders allow."""
    power = m3.blend(1.0, m3.IDENTITY, 1 / 20, strain)
    for divisor in (16.0, 12.0, 8.0, 4.0):
        power = m3.blend(1.0, m3.IDENTITY, 1 / divisor, m3.product(strain, power))
    power = m3.product(power, power)
    return m3.product(power, power)


@m3.inlined
def _squared_up(a: m3.Vector, b: m3.Vector) -> tuple[m3.Vector, m3.Vector, bool]:
    """One Jacobi rotation: two orthogonal axes of the same ellipse, and whether they had to move."""
    aa, bb, ab = m3.dot(a, a), m3.dot(b, b), m3.dot(a, b)
    if not ab * ab > _ORTHOGONAL * aa * bb:
        return a, b, False
    gap = bb - aa
    tangent = 2 * ab / (gap + math.copysign(math.sqrt(gap * gap + 4 * ab * ab), gap))
    cosine = 1 / math.sqrt(1 + tangent * tangent)
    return m3.mix(cosine, a, -cosine * tangent, b), m3.mix(cosine * tangent, a, cosine, b), True


@m3.inlined
def _store_shape(axes: m3.Matrix, quat: NDArray, scales: NDArray) -> None:
    """Write the quaternion and scales of the covariance `axes @ axes.T`, keeping the order of its axes."""
    x, y, z = m3.transposed(axes)
    for _ in range(_SWEEPS):
        x, y, first = _squared_up(x, y)
        x, z, second = _squared_up(x, z)
        y, z, third = _squared_up(y, z)
        if not (first or second or third):
            break
    sx, sy, sz = math.sqrt(m3.dot(x, x)), math.sqrt(m3.dot(y, y)), math.sqrt(m3.dot(z, z))
    x, y, z = m3.scaled(1 / sx, x), m3.scaled(1 / sy, y), m3.scaled(1 / sz, z)
    scales[0], scales[1], scales[2] = sx, sy, sz
    if x[0] + y[1] + z[2] > 0:
        found = 1 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]
    elif x[0] > y[1] and x[0] > z[2]:
        found = y[2] - z[1], 1 + x[0] - y[1] - z[2], x[1] + y[0], x[2] + z[0]
    elif y[1] > z[2]:
        found = z[0] - x[2], x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1]
    else:
        found = x[1] - y[0], x[2] + z[0], y[2] + z[1], 1 - x[0] - y[1] + z[2]
    gain = 1 / math.sqrt(found[0] ** 2 + found[1] ** 2 + found[2] ** 2 + found[3] ** 2)
    for part in range(4):
        quat[part] = gain * found[part]


@m3.kernel
def _move(
    start: int,
    stop: int,
    means: NDArray,
    quats: NDArray,
    scales: NDArray,
    index: NDArray,
    mobility: NDArray,
    reshaped: NDArray,
    motion: NDArray,
    bases: NDArray,
    residuals: NDArray,
    strains: NDArray,
) -> None:
    for row in range(start, stop):
        group = index[row]
        if group < 0:
            continue
        rotation, basis = m3.matrix(motion[group]), m3.matrix(bases[group])
        mean = m3.vector(means[row])
        turned = m3.applied(rotation, m3.mix(1.0, mean, 1.0, m3.applied(basis, m3.vector(residuals[row]))))
        for axis in range(3):
            means[row, axis] = mean[axis] + mobility[row] * (
                turned[axis] + motion[group, axis, 3] - mean[axis]
            )
        x, y, z = m3.vector(scales[row])
        x, y, z = abs(x), abs(y), abs(z)
        # A zero scale would lose its axis.
        least = 1e-12 * max(x, y, z)
        if reshaped[row] and least > 0:
            axes = m3.stretched(m3.rotation(quats[row]), (max(x, least), max(y, least), max(z, least)))
            strained = m3.product(_exp(m3.symmetric(strains[row])), m3.product(m3.transposed(basis), axes))
            _store_shape(m3.product(m3.product(rotation, basis), strained), quats[row], scales[row])
