"""A bank of simple predictors: Gaussian processes over a signal's steps, from smooth to jerky to noisy.

The encoder sees how well each explains the context, and starts from a blend of their predictions.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular, toeplitz

from gsjepa.model.default.modes import PROFILE_STEPS

_DOUBT_STEPS = 4


@dataclass(frozen=True)
class Predictors:
    """K predictors over the last S steps, newest first. A shorter history uses the leading rows alone."""

    whiten: NDArray  # (K, S, S) lower triangular: steps -> innovations
    extend: NDArray  # (K, PROFILE_STEPS, S): innovations -> coming steps
    doubt: NDArray  # (S, K) the spread of the coming mean step, after 1 to S steps


@cache
def predictors(steps: int) -> Predictors:
    whiten, extend, doubt = [], [], []
    for correlation in _correlations(np.arange(PROFILE_STEPS + steps)):
        # Rows run from the farthest coming step back to the oldest one seen.
        joint = toeplitz(correlation)
        past, ahead = joint[PROFILE_STEPS:, PROFILE_STEPS:], joint[:PROFILE_STEPS, PROFILE_STEPS:][::-1]
        whiten.append(solve_triangular(np.linalg.cholesky(past), np.eye(steps), lower=True))
        extend.append(ahead @ whiten[-1].T)
        explained = np.cumsum(extend[-1][:_DOUBT_STEPS].mean(0) ** 2)
        doubt.append(np.sqrt(joint[:_DOUBT_STEPS, :_DOUBT_STEPS].mean() - explained))
    return Predictors(np.stack(whiten), np.stack(extend), np.stack(doubt, 1))


def _correlations(lag: NDArray) -> list[NDArray]:
    def smooth(length: float, frequency: float = 0) -> NDArray:
        return np.exp(-0.5 * (lag / length) ** 2) * np.cos(frequency * lag)

    def supple(length: float) -> NDArray:
        return (1 + lag / length) * np.exp(-lag / length)

    def rough(length: float) -> NDArray:
        return np.exp(-lag / length)

    def tethered(position: NDArray) -> NDArray:
        """The steps of a position that keeps coming back."""
        steps = 2 * position - np.r_[position[1], position[:-1]] - np.r_[position[1:], position[-1]]
        return steps / steps[0]

    white = (lag == 0) * 1.0
    jitter = tethered(white)
    drift = smooth(200)
    signals_and_noises = [
        (0.7 * drift + 0.3 * smooth(14), (3e-4, 3e-3, 0.03, 0.1, 0.4, 1.5)),
        (drift, (0.01, 0.2)),
        (smooth(7), (3e-4, 3e-3, 0.03, 0.2)),
        (smooth(12, 0.22), (5e-4, 0.02, 0.3)),
        (smooth(10, 0.38), (2e-3, 0.1)),
        (0.3 * drift + 0.7 * smooth(3.5), (3e-3, 0.05, 0.3)),
        (smooth(1.8), (0.02,)),
        *(
            (0.2 * drift + 0.8 * smooth(5 / frequency, frequency), (0.03,))
            for frequency in (0.6, 0.9, 1.4, 2.2)
        ),
        (supple(2), (0.01,)),
        (supple(8), (3e-3,)),
        (rough(1.2), (0.01,)),
        (rough(4), (0.01,)),
        (rough(25), (0.01,)),
        (white, (0.01, 8)),
        (tethered(rough(3)), (0.01,)),
        (tethered(supple(1.5)), (0.05,)),
    ]
    return [
        (signal + noise**2 * jitter) / (1 + noise**2)
        for signal, noises in signals_and_noises
        for noise in noises
    ]
