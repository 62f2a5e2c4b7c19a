"""The motion groups of one frame, numbered densely."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gsjepa.geometry.fits import fit_rigid, group_extents
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy


@dataclass(frozen=True)
class Groups:
    labels: Tensor  # (M,), sorted
    index: Tensor  # (N,) each row's place in `labels`; -1 for a row that is not active
    sizes: Tensor  # (M,)
    centroids: Tensor  # (M, 3) float64

    @classmethod
    def of(cls, gaussians: Gaussians) -> "Groups":
        """A frame with no groups is one group."""
        active = as_numpy(gaussians.active)
        given = np.zeros(len(active), np.int64) if gaussians.groups is None else as_numpy(gaussians.groups)
        labels, sizes = np.unique(given[active], return_counts=True)
        index = np.where(active, np.searchsorted(labels, given), -1)
        centroids, _ = group_extents(as_numpy(gaussians.means), index, len(labels))
        return cls(*map(torch.from_numpy, (labels, index, sizes, centroids)))

    def __len__(self) -> int:
        return len(self.labels)

    def fit(self, before: NDArray, after: NDArray) -> NDArray[np.float64]:
        """Each group's best rigid motion between two sets of centres. (N, 3), (N, 3) -> (M, 4, 4)."""
        return fit_rigid(before, after, self.index.numpy(), len(self))

    def mean(self, values: Tensor, weights: Tensor | None = None) -> Tensor:
        """The mean over each group's rows, leaving out NaN. (N,) -> (M,)."""
        used = (self.index >= 0) & values.isfinite()
        index = self.index[used]
        weight = torch.ones(len(index), dtype=torch.float64) if weights is None else weights[used].double()
        return index.bincount(values[used] * weight, len(self)) / index.bincount(weight, len(self))
