"""What `compare` returns. Each figure is computed when it is first read, and lies on the CPU."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, Self

import torch
from torch import Tensor

from gsjepa.forecast.groups import Groups
from gsjepa.forecast.latent import Latent, token_distance
from gsjepa.forecast.routes import Partition
from gsjepa.forecast.scoring import Pairs
from gsjepa.geometry.se3 import about, invert, se3_distance, se3_log
from gsjepa.matching import Match
from gsjepa.scene import Gaussians

Route = Literal["direct", "composed"]
ROUTES: tuple[Route, Route] = ("direct", "composed")


@dataclass(frozen=True, eq=False, repr=False)
class Endpoint:
    """Both routes at one cut. N counts the rows of the context frame, and M its groups."""

    horizon: int  # frames after the context
    frame: int
    groups: Groups  # those of the context frame
    direct: Gaussians
    composed: Gaussians
    direct_motion: Tensor  # (M, 4, 4) float64, from the context frame, in world coordinates
    composed_motion: Tensor  # (M, 4, 4), eq. 40
    direct_latent: Latent | None
    composed_latent: Latent | None
    truth: Gaussians | None  # in its own rows; None past the last frame
    truth_match: Match | None  # from the context frame's rows to the truth's; None if there is none
    pairs: Pairs | None  # what is scored; None where nothing can be
    baseline_fde: dict[str, float]
    note: str | None  # why there is no score

    @property
    def group_labels(self) -> Tensor:
        """(M,), sorted. It indexes every (M,) array."""
        return self.groups.labels

    @property
    def group_sizes(self) -> Tensor:
        return self.groups.sizes

    @property
    def group_centroids(self) -> Tensor:
        """(M, 3) at the context frame."""
        return self.groups.centroids

    @cached_property
    def se3_disagreement(self) -> Tensor:
        """(M,) eq. 41 about each group's centroid. It adds radians to lengths; see the angle and shift."""
        return se3_distance(*self._about_centroids)

    @cached_property
    def se3_angle(self) -> Tensor:
        """(M,) radians between the two routes' rotations."""
        direct, composed = self._about_centroids
        return se3_log(invert(direct) @ composed)[:, :3].norm(dim=-1)

    @cached_property
    def se3_shift(self) -> Tensor:
        """(M,) distance between where the two routes' motions take each centroid."""
        direct, composed = self._about_centroids
        return (direct[:, :3, 3] - composed[:, :3, 3]).norm(dim=-1)

    @cached_property
    def route_distances(self) -> Tensor:
        """(N,) distance between the two routes' centres, NaN for a row that is not used."""
        rows = len(self.groups.index)
        distances = (self.direct.means[:rows] - self.composed.means[:rows]).detach().norm(dim=-1).cpu()
        return distances.where(self.groups.index >= 0, torch.nan)

    @property
    def route_distance(self) -> float:
        """Their mean (eq. 69)."""
        return float(self.route_distances.nanmean())

    @cached_property
    def fde(self) -> dict[str, float] | None:
        """Mean centre error (eq. 66) of both routes, and of each baseline that has enough history."""
        if self.pairs is None:
            return None
        ours: dict[str, float] = {name: self.pairs.mean(edges) for name, edges in self._centre_errors.items()}
        return ours | self.baseline_fde

    @cached_property
    def errors(self) -> dict[Route, Tensor] | None:
        """(N,) each row's centre error on each route, NaN where it has no match."""
        if self.pairs is None:
            return None
        return {route: self.pairs.by_row(edges) for route, edges in self._centre_errors.items()}

    @cached_property
    def group_fde(self) -> dict[Route, Tensor] | None:
        """(M,) each group's mean centre error on each route."""
        if self.pairs is None or self.errors is None:
            return None
        return {route: self.groups.mean(rows, self.pairs.row_mass) for route, rows in self.errors.items()}

    @cached_property
    def covariance_errors(self) -> dict[Route, Tensor] | None:
        """(N,) each row's affine-invariant covariance error on each route."""
        if self.pairs is None or self.truth is None:
            return None
        edges = {route: self.pairs.covariance_errors(getattr(self, route), self.truth) for route in ROUTES}
        return {route: self.pairs.by_row(errors) for route, errors in edges.items()}

    @cached_property
    def latent_distances(self) -> dict[str, Tensor] | None:
        """Between the routes, at the levels that the model has: scene (1,), groups (M,), gaussians (N,)."""
        if self.direct_latent is None or self.composed_latent is None:
            return None
        direct, composed = self.direct_latent.levels(), self.composed_latent.levels()
        distances = {
            # In float32, a long token is measurably far from itself.
            level: token_distance(level, direct[level].cpu().double(), composed[level].cpu().double()).float()
            for level in direct
        }
        if "gaussians" in distances:
            tokens = self.direct_latent.tokens
            rows = distances["gaussians"] if tokens is None else distances["gaussians"][tokens.cpu()]
            distances["gaussians"] = rows[: len(self.groups.index)].where(self.groups.index >= 0, torch.nan)
        return distances

    @property
    def latent_distance(self) -> float | None:
        """Eq. 68: the mean over the levels."""
        if self.latent_distances is None:
            return None
        return float(torch.stack([level.nanmean() for level in self.latent_distances.values()]).mean())

    def __repr__(self) -> str:
        return f"{type(self).__name__}(frame {self.frame}, {len(self.groups)} groups, fde={self.fde})"

    @cached_property
    def _about_centroids(self) -> tuple[Tensor, Tensor]:
        pivots = self.groups.centroids
        return about(self.direct_motion, pivots), about(self.composed_motion, pivots)

    @cached_property
    def _centre_errors(self) -> dict[Route, Tensor]:
        assert self.pairs is not None and self.truth is not None
        return {route: self.pairs.centre_errors(getattr(self, route), self.truth) for route in ROUTES}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Endpoint):
    """The end of a route, and each endpoint on the way to it."""

    at: int
    partition: Partition
    source: Gaussians  # the context frame, with its ids and groups
    steps: tuple[Endpoint, ...]

    @classmethod
    def of(
        cls, steps: Sequence[Endpoint], at: int, partition: Partition, source: Gaussians, **more: Any
    ) -> Self:
        """Its own figures are those of the last of `steps`."""
        last = {field.name: getattr(steps[-1], field.name) for field in fields(Endpoint)}
        return cls(**last, at=at, partition=partition, source=source, steps=tuple(steps), **more)
