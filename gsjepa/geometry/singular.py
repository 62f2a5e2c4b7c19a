"""Singular vectors of many 3x3 matrices."""

import math

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

_SWEEPS = 12
_ORTHOGONAL = 1e-26  # the squared cosine between two columns at which a sweep leaves them alone


def right_singular_vectors(matrices: Tensor) -> Tensor:
    """As columns, in no order, and with no gradient. (..., 3, 3) float64 -> (..., 3, 3)."""
    if not matrices.is_cpu:
        return torch.linalg.svd(matrices.nan_to_num(0, 0, 0)).Vh.mT
    return torch.from_numpy(_jacobi(matrices.reshape(-1, 3, 3).contiguous().numpy())).view(matrices.shape)


@njit(cache=True, nogil=True, error_model="numpy")
def _jacobi(matrices: NDArray) -> NDArray:
    """Turn pairs of columns until all are orthogonal, and the identity's columns with them."""
    vectors, work = np.empty_like(matrices), np.empty((6, 3))
    for number in range(len(matrices)):
        for row in range(3):
            for column in range(3):
                work[row, column], work[3 + row, column] = matrices[number, row, column], row == column
        for _ in range(_SWEEPS):
            turned = False
            for p, q in ((0, 1), (0, 2), (1, 2)):
                pp = qq = pq = 0.0
                for row in range(3):
                    pp, qq, pq = (
                        pp + work[row, p] ** 2,
                        qq + work[row, q] ** 2,
                        pq + work[row, p] * work[row, q],
                    )
                if pq * pq > _ORTHOGONAL * pp * qq:
                    turned, gap = True, qq - pp
                    tangent = 2 * pq / (gap + math.copysign(math.sqrt(gap * gap + 4 * pq * pq), gap))
                    cosine = 1 / math.sqrt(1 + tangent * tangent)
                    for row in range(6):
                        a, b = work[row, p], work[row, q]
                        work[row, p], work[row, q] = cosine * (a - tangent * b), cosine * (tangent * a + b)
            if not turned:
                break
        for row in range(3):
            for column in range(3):
                vectors[number, row, column] = work[3 + row, column]
    return vectors
