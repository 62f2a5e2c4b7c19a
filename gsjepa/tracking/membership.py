"""Which of a few rigid motions each row follows."""

import numpy as np
from scipy.spatial import KDTree

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.tracking.paths import Extent
from gsjepa.tracking.rigid import frames_seen, moments_of

_CHUNK = 4096
_VOTERS = 8
_LEAST_PRIOR = 0.003
_SETTLED = 16.0  # a lead in loss that no vote can dent


def assign(paths: Floats, extent: Extent, motions: Floats, noise: float, sample: Rows, owners: Rows) -> Rows:
    """Each row's best motion. Where several fit, as on a hinge, its past label and neighbours decide.

    `owners` (N,) are the motions that rows followed before, where they are positive.
    """

    def losses(rows: Rows) -> Floats:
        moments = moments_of(extent.in_radii(paths.take(rows, 1)))
        seen = frames_seen(moments)
        loss = np.log(abs(motions @ moments) + noise * seen) * (1.5 + seen)
        loss[owners[rows], np.arange(len(seen))] -= (owners[rows] > 0) * 0.5 * (1.5 + seen)
        return loss - loss.min(0)

    tree, sampled = KDTree(extent.in_radii(paths[-1, sample])), losses(sample)
    prior = _log_priors(sampled, tree)

    def choose(loss: Floats, nearest: Rows) -> Rows:
        return (loss.T - prior[nearest]).argmin(1)

    chosen = np.full(paths.shape[1], -1)
    chosen[sample] = choose(sampled, np.arange(len(sample)))
    others = np.flatnonzero(chosen < 0)
    for start in range(0, len(others), _CHUNK):
        rows = others[start : start + _CHUNK]
        loss = losses(rows)
        chosen[rows] = loss.argmin(0)
        unsure = (loss < -prior.min()).sum(0) > 1
        nearest = tree.query(extent.in_radii(paths[-1, rows[unsure]]))[1]
        chosen[rows[unsure]] = choose(loss[:, unsure], nearest)
    return chosen


def _log_priors(losses: Floats, tree: KDTree) -> Floats:
    """(S, K) what the neighbours of each point of the tree say, from their `losses` (K, S)."""
    likelihood = np.exp(-losses).T
    votes = likelihood / likelihood.sum(1, keepdims=True)
    prior = votes**2 + _LEAST_PRIOR
    open_rows = np.flatnonzero((losses < _SETTLED).sum(0) > 1)
    around = tree.query(tree.data[open_rows], range(1, int(np.clip(len(votes) // 8, 1, _VOTERS)) + 1))[1]
    for _ in range(3):
        prior[open_rows] = votes[around].mean(1) ** 2 + _LEAST_PRIOR
        weights = likelihood[open_rows] * prior[open_rows]
        votes[open_rows] = weights / weights.sum(1, keepdims=True)
    return np.log(prior)
