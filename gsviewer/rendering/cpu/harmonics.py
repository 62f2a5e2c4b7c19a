"""The real spherical harmonics of degrees 1 to 3, in the order and with the signs of 3DGS."""

import math

from gsviewer.rendering.cpu.lanes import Lanes, maximum, sqrt, store
from gsviewer.rendering.cpu.machine import Pointer, inlined

_C1, _C2A, _C2B, _C3A, _C3B, _C3C, _C3D = (
    math.sqrt(ratio / math.pi) for ratio in (3 / 4, 15 / 4, 5 / 16, 35 / 32, 105 / 4, 21 / 32, 7 / 16)
)


@inlined
def store_basis(basis: Pointer, direction: tuple[Lanes, Lanes, Lanes]) -> None:
    """Stores all 15, for directions of any length."""
    x, y, z = direction
    unit = 1 / sqrt(maximum(x * x + y * y + z * z, 1e-37))
    x, y, z = x * unit, y * unit, z * unit
    xx, yy, zz = x * x, y * y, z * z
    store(basis, 0, -_C1 * y)
    store(basis, 1, _C1 * z)
    store(basis, 2, -_C1 * x)
    store(basis, 3, _C2A * x * y)
    store(basis, 4, -_C2A * y * z)
    store(basis, 5, _C2B * (3 * zz - 1))
    store(basis, 6, -_C2A * x * z)
    store(basis, 7, _C2A / 2 * (xx - yy))
    store(basis, 8, -_C3A * y * (3 * xx - yy))
    store(basis, 9, _C3B * x * y * z)
    store(basis, 10, -_C3C * y * (5 * zz - 1))
    store(basis, 11, _C3D * z * (5 * zz - 3))
    store(basis, 12, -_C3C * x * (5 * zz - 1))
    store(basis, 13, _C3B / 2 * z * (xx - yy))
    store(basis, 14, -_C3A * x * (xx - 3 * yy))
