"""Turn view-dependent colour with the Gaussians that carry it."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import sph_harm_y
from torch import Tensor

# Any directions in general position pin down the 15 harmonics.
_DIRECTIONS = np.random.default_rng(0).normal(size=(32, 3))


def rotated_harmonics(sh: Tensor, rotations: NDArray, index: NDArray) -> Tensor:
    """(N, K, 3) harmonics, each turned by `rotations[index]` (M, 3, 3); a negative index turns nothing."""
    count = sh.shape[1]
    mixes = np.linalg.pinv(_basis(_DIRECTIONS)[:, :count]) @ _basis(_DIRECTIONS @ rotations)[..., :count]
    order = np.argsort(index, kind="stable")
    starts = np.searchsorted(index[order], np.arange(len(rotations) + 1))
    result = sh.clone()
    for group, mix in enumerate(torch.from_numpy(mixes).to(sh)):
        rows = torch.from_numpy(order[starts[group] : starts[group + 1]])
        result[rows] = torch.einsum("jk,nkc->njc", mix, sh[rows])
    return result


def _basis(directions: NDArray) -> NDArray:
    """The real harmonics of degrees 1 to 3, with the signs of 3DGS. (..., 3) -> (..., 15)."""
    x, y, z = np.moveaxis(directions, -1, 0)[..., None]
    degree, order = np.array([(n, m) for n in (1, 2, 3) for m in range(-n, n + 1)]).T
    values = sph_harm_y(degree, np.abs(order), np.arctan2(np.hypot(x, y), z), np.arctan2(y, x))
    return np.where(order < 0, values.imag, values.real) * np.where(order == 0, 1, np.sqrt(2))
