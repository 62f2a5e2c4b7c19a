"""Split observed motion as eqs. 31 and 32 split predicted motion, one step at a time.

A group shifts its centroid and turns about it. What is left of a Gaussian's step is its wobble, and what is
left of its change of shape is its strain, the S of eq. 30. Both are written in the group's own frame.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from gsjepa.geometry.fits import fit_steps, group_extents
from gsjepa.model import small_matrices as m3
from gsjepa.threads import in_parallel

# Keeps the strain of a very flat Gaussian finite, as a share of the covariance's trace.
_THICKNESS = 1e-4


@dataclass(frozen=True)
class Kinematics:
    """Oldest first. Step t leads from frame t to frame t + 1, and is zero where either lacks the row."""

    shifts: NDArray  # (M, T - 1, 3)
    turns: NDArray  # (M, T - 1, 3) rotation vectors, in world axes
    centroids: NDArray  # (M, T, 3) float64
    orientations: NDArray  # (M, T, 3, 3), the identity in the reference frame
    radii: NDArray  # (M,)
    sizes: NDArray  # (M,)
    wobbles: NDArray  # (N, T - 1, 3) float32
    strains: NDArray  # (N, T - 1, 6) float32


def kinematics(
    means: Sequence[NDArray],
    quats: Sequence[NDArray],
    scales: Sequence[NDArray],
    index: NDArray,
    count: int,
    reference: int,
) -> Kinematics:
    """From T frames with the same rows. A NaN mean is an absent row, and a negative `index` an ignored one.

    Each group's centroid and axes are those of frame `reference`, carried along by the group's fitted motion.
    """
    fits = fit_steps(means, index, count)
    centre, spread = group_extents(means[reference], index, count)
    sizes = np.bincount(index[(index >= 0) & np.isfinite(means[reference][:, 0])], minlength=count)
    poses = np.tile(np.eye(4), (count, len(means), 1, 1))
    poses[:, reference, :3, 3] = centre
    for frame in range(reference, len(means) - 1):
        poses[:, frame + 1] = fits[:, frame] @ poses[:, frame]
    undone = np.linalg.inv(fits[:, :reference])
    for frame in reversed(range(reference)):
        poses[:, frame] = undone[:, frame] @ poses[:, frame + 1]
    centroids, orientations = poses[..., :3, 3].copy(), poses[..., :3, :3].copy()

    wobbles = np.zeros((len(index), len(means) - 1, 3), np.float32)
    strains = np.zeros((len(index), len(means) - 1, 6), np.float32)
    frames = np.stack(means), np.stack(quats), np.stack(scales)
    in_parallel(_own_steps, len(index), *frames, index, centroids, orientations, wobbles, strains)
    turns = Rotation.from_matrix(fits[..., :3, :3].reshape(-1, 3, 3)).as_rotvec().reshape(count, -1, 3)
    radii = np.sqrt(spread / np.maximum(sizes, 1))
    return Kinematics(
        np.diff(centroids, axis=1), turns, centroids, orientations, radii, sizes, wobbles, strains
    )


@m3.inlined
def _strain(before: m3.Matrix, after: m3.Matrix) -> m3.Matrix:
    """The symmetric S with S C + C S = after - before at the mean C of two covariances.

    Then exp(S) before exp(S) = after to second order, and no eigenvectors are needed.
    """
    gain = 2 / (m3.trace(before) + m3.trace(after))
    change = m3.blend(gain, after, -gain, before)
    mean = m3.blend(1.0, m3.blend(gain / 2, before, gain / 2, after), _THICKNESS, m3.IDENTITY)
    # S C - C S is skew, so it is one vector, and it solves a 3x3 system.
    twisted = m3.product(change, mean)
    twist = twisted[2][1] - twisted[1][2], twisted[0][2] - twisted[2][0], twisted[1][0] - twisted[0][1]
    x, y, z = m3.applied(m3.inverse(m3.blend(m3.trace(mean), m3.IDENTITY, -1.0, mean)), twist)
    return m3.product(
        m3.blend(0.5, change, 0.5, ((0.0, -z, y), (z, 0.0, -x), (-y, x, 0.0))), m3.inverse(mean)
    )


@m3.kernel
def _own_steps(
    start: int,
    stop: int,
    means: NDArray,
    quats: NDArray,
    scales: NDArray,
    index: NDArray,
    centroids: NDArray,
    orientations: NDArray,
    wobbles: NDArray,
    strains: NDArray,
) -> None:
    for row in range(start, stop):
        group = index[row]
        if group < 0:
            continue
        seen, last_place, last_shape = False, (0.0, 0.0, 0.0), m3.IDENTITY
        for frame in range(len(means)):
            if np.isnan(means[frame, row, 0]):
                seen = False
                continue
            to_own = m3.transposed(m3.matrix(orientations[group, frame]))
            offset = m3.mix(1.0, m3.vector(means[frame, row]), -1.0, m3.vector(centroids[group, frame]))
            place = m3.applied(to_own, offset)
            axes = m3.stretched(
                m3.product(to_own, m3.rotation(quats[frame, row])), m3.vector(scales[frame, row])
            )
            shape = m3.product(axes, m3.transposed(axes))
            if seen:
                for axis in range(3):
                    wobbles[row, frame - 1, axis] = place[axis] - last_place[axis]
                if m3.trace(shape) > 0 and m3.trace(last_shape) > 0:
                    m3.pack_symmetric(_strain(last_shape, shape), strains[row, frame - 1])
            seen, last_place, last_shape = True, place, shape
