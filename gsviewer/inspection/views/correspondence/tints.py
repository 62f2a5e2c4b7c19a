"""Colours and fades under which unchanged Gaussians recede, and events and the selection stand out."""

import numpy as np
from numpy.typing import NDArray

from gsviewer.inspection.palette import Theme, rgb
from gsviewer.inspection.views.correspondence.bodies import Body
from gsviewer.inspection.views.correspondence.depiction import Depiction
from gsviewer.inspection.views.correspondence.findings import Mask
from gsviewer.inspection.views.correspondence.signs import AFTER, BEFORE, KINDS
from gsviewer.rendering.arrays import as_numpy

Floats = NDArray[np.float32]

_LUMA = np.array([0.3, 0.59, 0.11], np.float32)
_SATURATION, _CONTRAST = 0.22, 0.36  # what an unchanged Gaussian keeps of each
_NEAR_CONTRAST = 0.8  # in a close-up, where they are faded as well
UNMATCHED = 0.01  # the least dustbin mass that is coloured
_GHOST = 0.24  # the weight of the nearest neighbours in a close-up
_NEIGHBOURS = 24


def kind_colours(theme: Theme) -> Floats:
    return np.array([rgb(sign.colour(theme)) for sign in KINDS], np.float32)


def tints(depiction: Depiction, body: Body, *, by_state: bool) -> Floats:
    """(N, 3). With `by_state`, unchanged Gaussians tell which state they are of."""
    findings, focus, theme = depiction.findings, depiction.focus, depiction.look.theme
    colours = _receded(body, theme, _NEAR_CONTRAST if depiction.close else _CONTRAST).copy()
    if by_state:
        hues = np.array([rgb(sign.colour(theme)) for sign in (BEFORE, AFTER)], np.float32)
        colours = 0.55 * colours + 0.45 * hues[(body.rows >= findings.offset).astype(int)]
    events = findings.event_of[body.rows]
    if not (depiction.close or depiction.dustbin):
        changed = np.flatnonzero(depiction.passes[events])
        colours[changed] = kind_colours(theme)[findings.kinds[events[changed]]]
    if focus:
        chosen = findings.flagged(focus.rows)[body.rows]
        colours[chosen] = rgb(theme.text)
        if focus.event is not None:
            colours[events == focus.event] = kind_colours(theme)[findings.kinds[focus.event]]
    return colours


def spared(depiction: Depiction, body: Body) -> Mask:
    """(N,) the selection, and under dustbin colours whatever has none, so that the scene keeps its shape."""
    findings = depiction.findings
    rows = findings.flagged(depiction.focus.rows if depiction.focus else body.rows[:0])
    return (rows | (findings.dustbin < UNMATCHED) if depiction.dustbin else rows)[body.rows]


def fades(depiction: Depiction, body: Body) -> Floats | None:
    """(N,) for a close-up: the selection is solid, its neighbours are ghosts, and the rest is gone."""
    if not (depiction.focus and depiction.close):
        return None
    sight = depiction.sight
    offsets = as_numpy(body.gaussians.means, None) - np.array(sight.centre, np.float32)
    apart = np.nan_to_num(np.einsum("ij,ij->i", offsets, offsets), nan=np.inf)
    middle = depiction.positions(depiction.focus.rows).mean(0)
    extent = np.linalg.norm(depiction.positions(depiction.focus.rows) - middle, axis=1).max()
    size = np.abs(depiction.findings.column("scales", depiction.focus.rows)).max()
    # From afar the whole sight is kept, so that a flight passes through the scene and not through a void.
    afar = sight.radius > 3 * (extent + 4 * size)
    nearest = np.partition(apart, _NEIGHBOURS)[_NEIGHBOURS] if len(apart) > _NEIGHBOURS else np.inf
    reach = (
        (1.5 * sight.radius) ** 2
        if afar
        else np.clip(nearest, (0.6 * sight.radius) ** 2, (2 * sight.radius) ** 2)
    )
    weights = np.where(apart < reach, np.float32(_GHOST), np.float32(0))
    weights[depiction.findings.flagged(depiction.focus.rows)[body.rows]] = 1
    return weights


def _receded(body: Body, theme: Theme, contrast: float) -> Floats:
    key = (theme, contrast)
    if key not in body.receded:
        own = as_numpy(body.gaussians.colors, np.float32).clip(0, 1)
        grey = (own * _LUMA).sum(1, keepdims=True)
        # Never quite the canvas's own colour, so that black and white things keep their shape on either.
        floor = np.array(rgb(theme.canvas), np.float32) * (0.9 - contrast) + 0.1 * (theme.name == "dark")
        body.receded[key] = contrast * (grey + _SATURATION * (own - grey)) + floor
    return body.receded[key]
