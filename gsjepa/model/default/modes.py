"""The vector channels of a token: a linear system whose output is the signal's coming velocity.

Channel 0 adds up the travel. Then come an impulse, Laguerre functions, and a mode that lasts. Each channel
reads only those after it, so a correction above the diagonal cannot make a long route unstable.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag, toeplitz

_LAGUERRE_FUNCTIONS = 8
_LAGUERRE_POLE = 0.72

CHANNELS = _LAGUERRE_FUNCTIONS + 3
FIRST_SLOW, SLOW_CHANNELS = 2, 4
PROFILE_STEPS = 48


def one_step(lasting: float) -> NDArray:
    """(C, C). The last mode keeps the share `lasting` of itself each step."""
    decay = 1 - _LAGUERRE_POLE**2
    alternating = (-_LAGUERRE_POLE) ** np.arange(_LAGUERRE_FUNCTIONS)
    laguerre = np.triu(toeplitz([_LAGUERRE_POLE, *(decay * alternating[:-1])]))
    step = block_diag(1, 0, laguerre, lasting)
    step[0, 1:] = [1, *(np.sqrt(decay) * alternating), 1]
    return step


def profile_to_channels(lasting: float) -> NDArray:
    """(C, PROFILE_STEPS): the channels whose output best fits a series of steps, above all its start."""
    step = one_step(lasting)
    outputs = np.stack([step[0, 1:] @ np.linalg.matrix_power(step[1:, 1:], t) for t in range(PROFILE_STEPS)])
    weights = np.maximum(0.55 ** np.maximum(np.arange(PROFILE_STEPS) - 7, 0), 0.01)
    return np.vstack([np.zeros(PROFILE_STEPS), np.linalg.pinv(weights[:, None] * outputs) * weights])
