"""3x3 algebra for compiled kernels. A matrix is a tuple of three rows, so nothing is allocated."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import float64, njit
from numpy.typing import NDArray

from gsjepa.compiled import cached_kernels

Vector = tuple[float, float, float]
Matrix = tuple[Vector, Vector, Vector]

IDENTITY: Matrix = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
_ROOT_TWO = math.sqrt(2)

# Fused and reordered arithmetic, but NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}
kernel = cached_kernels([Path(__file__)], **_OPTIONS)
inlined: Callable[..., Any] = njit(forceinline=True, **_OPTIONS)


@inlined
def vector(values: NDArray) -> Vector:
    return float64(values[0]), float64(values[1]), float64(values[2])


@inlined
def matrix(values: NDArray) -> Matrix:
    return vector(values[0]), vector(values[1]), vector(values[2])


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def scaled(p: float, a: Vector) -> Vector:
    return p * a[0], p * a[1], p * a[2]


@inlined
def mix(p: float, a: Vector, q: float, b: Vector) -> Vector:
    return p * a[0] + q * b[0], p * a[1] + q * b[1], p * a[2] + q * b[2]


@inlined
def blend(p: float, a: Matrix, q: float, b: Matrix) -> Matrix:
    return mix(p, a[0], q, b[0]), mix(p, a[1], q, b[1]), mix(p, a[2], q, b[2])


@inlined
def transposed(a: Matrix) -> Matrix:
    return (a[0][0], a[1][0], a[2][0]), (a[0][1], a[1][1], a[2][1]), (a[0][2], a[1][2], a[2][2])


@inlined
def applied(a: Matrix, v: Vector) -> Vector:
    return dot(a[0], v), dot(a[1], v), dot(a[2], v)


@inlined
def product(a: Matrix, b: Matrix) -> Matrix:
    columns = transposed(b)
    return applied(columns, a[0]), applied(columns, a[1]), applied(columns, a[2])


@inlined
def trace(a: Matrix) -> float:
    return a[0][0] + a[1][1] + a[2][2]


@inlined
def inverse(a: Matrix) -> Matrix:
    first, second, third = cross(a[1], a[2]), cross(a[2], a[0]), cross(a[0], a[1])
    gain = 1 / dot(a[0], first)
    return transposed((scaled(gain, first), scaled(gain, second), scaled(gain, third)))


@inlined
def symmetric(packed: NDArray) -> Matrix:
    """From xx, yy, zz, then yz, xz and xy times root 2, which keeps the matrix's norm."""
    yz, xz, xy = packed[3] / _ROOT_TWO, packed[4] / _ROOT_TWO, packed[5] / _ROOT_TWO
    return (float64(packed[0]), xy, xz), (xy, float64(packed[1]), yz), (xz, yz, float64(packed[2]))


@inlined
def pack_symmetric(a: Matrix, packed: NDArray) -> None:
    packed[0], packed[1], packed[2] = a[0][0], a[1][1], a[2][2]
    packed[3], packed[4], packed[5] = a[1][2] * _ROOT_TWO, a[0][2] * _ROOT_TWO, a[0][1] * _ROOT_TWO


@inlined
def rotation(quat: NDArray) -> Matrix:
    """From a wxyz quaternion of any length."""
    w, (x, y, z) = float64(quat[0]), vector(quat[1:])
    squared = w * w + x * x + y * y + z * z
    s = 2 / squared if squared > 0 else 0.0
    return (
        (1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)),
        (s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)),
        (s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)),
    )


@inlined
def stretched(a: Matrix, scales: Vector) -> Matrix:
    """`a` with its columns scaled."""
    x, y, z = scales
    return (
        (a[0][0] * x, a[0][1] * y, a[0][2] * z),
        (a[1][0] * x, a[1][1] * y, a[1][2] * z),
        (a[2][0] * x, a[2][1] * y, a[2][2] * z),
    )
