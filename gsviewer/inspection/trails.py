"""Motion trails: the recent paths of a sample of the Gaussians that move."""

import numpy as np
from numpy.typing import NDArray

from gsviewer.inspection.panes import Content
from gsviewer.rendering import Lines

LENGTH = 8  # moments

_MOST = 400
_CANDIDATES = 20_000
_STILL = 0.1  # of the way that the fastest go


def trails(content: Content, drawn: NDArray[np.bool_], colour: tuple[float, float, float]) -> Lines | None:
    """Lines that fade with age, for some of the rows in the mask `drawn`."""
    rows = np.flatnonzero(drawn)
    if not content.past or not len(rows):
        return None
    # A scramble of the ids picks the same Gaussians at every frame, so trails do not flicker.
    ids = content.gaussians.ids
    names = rows if ids is None else ids.cpu().numpy()[rows]
    lots = names * 2654435761 % 2**32
    kept = lots < 2**32 * _CANDIDATES / len(rows)
    rows = rows[kept][np.argsort(lots[kept])]
    now = content.gaussians.means.detach().cpu().numpy()
    paths = np.stack([*(moment.means[rows] for moment in content.past), now[rows]])
    lengths = np.nansum(np.linalg.norm(np.diff(paths, axis=0), axis=2), axis=0)
    if not lengths.any():
        return None
    paths = paths[:, lengths > _STILL * np.quantile(lengths[lengths > 0], 0.98)][:, :_MOST]
    freshness = np.linspace(0.15, 0.9, LENGTH)[-len(content.past) :]
    alpha = np.repeat(freshness, paths.shape[1])
    return Lines(paths[:-1].reshape(-1, 3), paths[1:].reshape(-1, 3), colour, alpha, width=1.2)
