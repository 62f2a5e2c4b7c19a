"""Errors of a forecast against the truth, through a transport plan (eqs. 37 and 66)."""

from dataclasses import dataclass

import torch
from scipy.sparse import sparray
from torch import Tensor

from gsjepa.geometry.spd import shape_distance
from gsjepa.scene import Gaussians

_ROWS_AT_ONCE = 16_384  # which stay in the processor's cache


@dataclass(frozen=True)
class Pairs:
    """The edges of a plan that join two active Gaussians."""

    sources: Tensor  # (E,) rows of the context frame, and so of a forecast
    targets: Tensor  # (E,) rows of the truth
    mass: Tensor  # (E,) float64
    row_mass: Tensor  # (N,) float64

    @classmethod
    def of(cls, plan: sparray, source: Gaussians, truth: Gaussians) -> "Pairs":
        edges = plan.tocoo()
        sources, targets = torch.tensor(edges.row).long(), torch.tensor(edges.col).long()
        mass = torch.tensor(edges.data).double()
        used = source.active.cpu()[sources] & truth.active.cpu()[targets] & (mass > 0)
        if not used.all():
            sources, targets, mass = sources[used], targets[used], mass[used]
        return cls(sources, targets, mass, sources.bincount(mass, len(source)))

    def centre_errors(self, forecast: Gaussians, truth: Gaussians) -> Tensor:
        """(E,)."""
        ours, true = forecast.means.detach().cpu(), truth.means.detach().cpu()
        return (ours.index_select(0, self.sources) - true.index_select(0, self.targets)).norm(dim=-1)

    def covariance_errors(self, forecast: Gaussians, truth: Gaussians) -> Tensor:
        """(E,) affine-invariant distances."""
        chunks = zip(self.sources.split(_ROWS_AT_ONCE), self.targets.split(_ROWS_AT_ONCE), strict=True)
        ours, true = ([column.detach().cpu() for column in (g.quats, g.scales)] for g in (forecast, truth))
        return torch.cat(
            [
                shape_distance(*(x[rows] for x in ours), *(x[columns] for x in true))
                for rows, columns in chunks
            ]
        )

    def mean(self, errors: Tensor) -> float:
        return float(errors.double() @ self.mass / self.mass.sum())

    def by_row(self, errors: Tensor) -> Tensor:
        """(E,) -> (N,), NaN for a row with no match."""
        return self.sources.bincount(errors * self.mass, len(self.row_mass)) / self.row_mass
