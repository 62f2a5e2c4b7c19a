"""Turn view-dependent colour with the Gaussians that carry it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import sph_harm_y

from gsjepa.model.small_matrices import inlined, kernel
from gsjepa.threads import in_parallel

# Any directions in general position pin down the 15 harmonics.
_DIRECTIONS = np.random.default_rng(0).normal(size=(32, 3))
_DIRECTIONS /= np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)


def rotated_harmonics(sh: NDArray, rotations: NDArray, index: NDArray) -> NDArray:
    """(N, K, 3) harmonics, each turned by `rotations[index]` (M, 3, 3); a negative index turns nothing."""
    to_harmonics, from_cubics = _fits()
    mixes = to_harmonics @ (_cubics(_DIRECTIONS @ rotations) @ from_cubics)
    result = np.empty_like(sh)
    in_parallel(_mix, len(sh), sh, mixes.astype(sh.dtype), index, result, grain=5_000)
    return result


@cache
def _fits() -> tuple[NDArray, NDArray]:
    """Harmonics from their values in `_DIRECTIONS`, and each as a cubic, which is far quicker to evaluate."""
    x, y, z = _DIRECTIONS.T[..., None]
    degree, order = np.array([(n, m) for n in (1, 2, 3) for m in range(-n, n + 1)]).T
    values = sph_harm_y(degree, np.abs(order), np.arccos(z), np.arctan2(y, x))
    # The real harmonics, with the signs of 3DGS.
    basis = np.where(order < 0, values.imag, values.real) * np.where(order == 0, 1, np.sqrt(2))
    return np.linalg.pinv(basis), np.linalg.pinv(_cubics(_DIRECTIONS)) @ basis


def _cubics(directions: NDArray) -> NDArray:
    """The monomials that span degrees 0 to 3 on the sphere, where z^2 is redundant. (..., 3) -> (..., 16)."""
    x, y, z = np.moveaxis(directions, -1, 0)
    quadratics = [np.ones_like(x), x, y, x * x, x * y, y * y]
    return np.stack(
        [*quadratics, *(z * q for q in quadratics), x * x * x, x * x * y, x * y * y, y * y * y], -1
    )


@kernel
def _mix(start: int, stop: int, sh: NDArray, mixes: NDArray, index: NDArray, result: NDArray) -> None:
    count, zero = sh.shape[1], sh.dtype.type(0)
    for row in range(start, stop):
        group = index[row]
        if group < 0:
            for harmonic in range(count):
                for channel in range(3):
                    result[row, harmonic, channel] = sh[row, harmonic, channel]
            continue
        # A rotation mixes only the harmonics of one degree.
        _mix_degree(sh, mixes, result, row, group, 0, 3, zero)
        if count >= 8:
            _mix_degree(sh, mixes, result, row, group, 3, 8, zero)
        if count >= 15:
            _mix_degree(sh, mixes, result, row, group, 8, 15, zero)


@inlined
def _mix_degree(
    sh: NDArray, mixes: NDArray, result: NDArray, row: int, group: int, first: int, end: int, zero: float
) -> None:
    for harmonic in range(first, end):
        red = green = blue = zero
        for other in range(first, end):
            weight = mixes[group, harmonic, other]
            red += weight * sh[row, other, 0]
            green += weight * sh[row, other, 1]
            blue += weight * sh[row, other, 2]
        result[row, harmonic, 0], result[row, harmonic, 1], result[row, harmonic, 2] = red, green, blue
