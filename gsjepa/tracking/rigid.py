"""Rigid motions of paths, in a form where both fitting and scoring are one matrix product.

The squared error of a motion on a row is linear in the row's moments, and the best motion for a weighted
set of rows depends only on their sum.
"""

import numpy as np

from gsjepa.matching.arrays import Floats

# For each past frame: 1, |x|^2 + |y|^2, x, y and y x^T, where x is the row now and y is the row then.
_WIDTH = 17


def moments_of(paths: Floats) -> Floats:
    """Paths (T + 1, N, 3), oldest first and NaN where a row was absent -> (T * 17, N)."""
    now = np.ascontiguousarray(paths[-1].T)
    moments = np.empty((len(paths) - 1, _WIDTH, now.shape[1]))
    for block, frame in zip(moments, paths[:-1], strict=True):
        block[0], block[2:5], block[5:8] = 1, now, frame.T
        block[1] = np.einsum("in,in->n", block[2:8], block[2:8])
        np.multiply(block[5:8, None], now, out=block[8:].reshape(3, 3, -1))
        block[:, np.isnan(block[1])] = 0
    return moments.reshape(-1, now.shape[1])


def fit_motions(sums: Floats) -> Floats:
    """The best motion for each of K sums of moments, (K, T * 17). Its error is `motion @ moments`."""
    sums = sums.reshape(len(sums), -1, _WIDTH)
    means = sums / np.maximum(sums[..., :1], 1e-300)
    now, then = means[..., 2:5], means[..., 5:8]
    left, _, right = np.linalg.svd(_square(means[..., 8:]) - then[..., None] * now[..., None, :])
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    turn = left @ right
    return _motions(turn, then - (turn @ now[..., None])[..., 0])


def no_motion(moments: Floats) -> Floats:
    """(1, T * 17)."""
    frames = len(moments) // _WIDTH
    return _motions(np.broadcast_to(np.eye(3), (1, frames, 3, 3)), np.zeros((1, frames, 3)))


def frames_seen(moments: Floats) -> Floats:
    """(N,) in how many past frames each row was present."""
    return moments[::_WIDTH].sum(0)


def _square(entries: Floats) -> Floats:
    return entries.reshape(*entries.shape[:-1], 3, 3)


def _motions(turn: Floats, shift: Floats) -> Floats:
    length = np.square(shift).sum(-1, keepdims=True)
    back = (shift[..., None, :] @ turn)[..., 0, :]
    parts = [length, np.ones_like(length), 2 * back, -2 * shift, -2 * turn.reshape(*shift.shape[:-1], 9)]
    return np.concatenate(parts, -1).reshape(len(shift), -1)
