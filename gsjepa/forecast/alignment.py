"""Puts a forecast that has rows of its own into the rows of the context frame."""

import numpy as np
import torch
from scipy.spatial import KDTree

from gsjepa.matching import Match
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy


def in_rows_of(source: Gaussians, match: Match) -> tuple[Gaussians, int]:
    """The match's target in the rows of `source`, then its other rows; and how many rows had no partner.

    Each target row is drawn exactly once: a row that has no partner, or shares one, gets an existence of 0.
    """
    target, edges, rows = match.target, match.plan.tocoo(), len(source)
    order = np.argsort(edges.data, kind="stable")  # so that the heaviest edge is written last
    partners, owners = np.full(rows, -1), np.full(len(target), -1)
    partners[edges.row[order]] = edges.col[order]
    paired = np.flatnonzero(partners >= 0)
    owners[partners[paired]] = paired
    parents = np.full(len(target), -1)
    parents[edges.col[order]] = edges.row[order]
    others = np.flatnonzero((owners < 0) & as_numpy(target.valid))
    aligned = target[np.r_[np.where(partners < 0, partners[paired[0]], partners), others]]

    before, means = as_numpy(source.means), as_numpy(aligned.means).copy()
    lost = np.flatnonzero((partners < 0) & as_numpy(source.active))
    if len(lost):
        nearest = paired[KDTree(before[paired]).query(before[lost])[1]]
        means[lost] = before[lost] + means[nearest] - before[nearest]
    drawn = np.r_[(partners >= 0) & (owners[partners] == np.arange(rows)), np.ones(len(others), bool)]
    existence = aligned.existence
    if not drawn.all():
        existence = torch.from_numpy(drawn) * (1.0 if existence is None else existence.cpu())
    assert source.ids is not None and source.groups is not None
    ids = np.r_[as_numpy(source.ids), np.full(len(others), -1)]
    groups = np.append(as_numpy(source.groups), -1)[np.r_[np.arange(rows), parents[others]]]
    return aligned.replace(means=means, existence=existence, ids=ids, groups=groups), len(lost)
