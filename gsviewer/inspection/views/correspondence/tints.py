"""Colours and fades under which unchanged Gaussians recede, and events and the selection stand out."""

import numpy as np
from numpy.typing import NDArray

from gsviewer.inspection.palette import DARK, LUMA, Theme, rgb
from gsviewer.inspection.views.correspondence.bodies import Body
from gsviewer.inspection.views.correspondence.depiction import Depiction
from gsviewer.inspection.views.correspondence.findings import Mask
from gsviewer.inspection.views.correspondence.focus import Focus
from gsviewer.inspection.views.correspondence.signs import AFTER, BEFORE, KINDS
from gsviewer.rendering.arrays import as_numpy

Floats = NDArray[np.float32]

# The saturation and the contrast that an unchanged Gaussian keeps:
_AMONG_EVENTS = (0.22, 0.36)
_CLOSE_UP = (0.22, 0.8)  # where it is faded as well
_UNEVENTFUL = (1.0, 0.85)
UNMATCHED = 0.01  # the least dustbin mass that is coloured
_GHOST = 0.24  # the weight of the nearest neighbours in a close-up
_NEIGHBOURS = 24
_SHADES = ((1, 0), (0.55, 0), (0.4, 0.6))  # of siblings in turn: the share of their colour, and of white


def kind_colours(theme: Theme) -> Floats:
    return np.array([rgb(sign.colour(theme)) for sign in KINDS], np.float32)


def tints(depiction: Depiction, body: Body, *, by_state: bool) -> Floats:
    """(N, 3). With `by_state`, unchanged Gaussians tell which state they are of."""
    findings, focus, theme = depiction.findings, depiction.focus, depiction.look.theme
    plain = not (len(findings.kinds) or focus or by_state or depiction.dustbin)
    kept = _CLOSE_UP if depiction.close else _UNEVENTFUL if plain else _AMONG_EVENTS
    colours = _receded(body, theme, *kept).copy()
    if by_state:
        hues = np.array([rgb(sign.colour(theme)) for sign in (BEFORE, AFTER)], np.float32)
        colours *= 0.55
        colours += (0.45 * hues).take(body.rows >= findings.offset, axis=0)
    events = findings.event_of[body.rows]
    if not (depiction.close or depiction.dustbin):
        changed = np.flatnonzero(depiction.passes[events])
        colours[changed] = kind_colours(theme)[findings.kinds[events[changed]]]
    if focus:
        colours[np.flatnonzero(findings.flagged(focus.rows)[body.rows])] = rgb(theme.text)
        if focus.event is not None:
            colours[np.flatnonzero(events == focus.event)] = kind_colours(theme)[findings.kinds[focus.event]]
        if focus.close:
            for row, shade in zip(focus.rows, sibling_shades(depiction, focus), strict=True):
                colours[body.rows == row] = shade
    return colours


def sibling_shades(depiction: Depiction, focus: Focus) -> Floats:
    """(N, 3) for the rows of a close-up. Those of one state overlap, and would look like one body."""
    findings, theme = depiction.findings, depiction.look.theme
    colours = np.full((len(focus.rows), 3), rgb(theme.text), np.float32)
    if focus.event is not None:
        for side in (0, 1):
            kin = (findings.event_of[focus.rows] == focus.event) & ((focus.rows >= findings.offset) == side)
            shades = np.resize(_SHADES, (kin.sum(), 2))
            colours[kin] = shades[:, :1] * kind_colours(theme)[findings.kinds[focus.event]] + shades[:, 1:]
    return colours


def spared(depiction: Depiction, body: Body) -> Mask:
    """(N,) the selection, and under dustbin colours whatever has none, so that the scene keeps its shape."""
    findings = depiction.findings
    rows = findings.flagged(depiction.focus.rows if depiction.focus else body.rows[:0])
    return (rows | (findings.dustbin < UNMATCHED) if depiction.dustbin else rows)[body.rows]


def close_up(depiction: Depiction, focus: Focus, body: Body) -> tuple[Body, Floats]:
    """The selection is solid, its neighbours are ghosts, and the rest is gone. With the weights (N,)."""
    sight, means = depiction.sight, as_numpy(body.gaussians.means, None)
    places = depiction.positions(focus.rows)
    extent = np.linalg.norm(places - places.mean(0), axis=1).max()
    size = np.abs(depiction.findings.column("scales", focus.rows)).max()
    slab = np.flatnonzero(np.abs(means[:, 0] - sight.centre[0]) < 2 * sight.radius)
    offsets = means.take(slab, axis=0) - np.array(sight.centre, means.dtype)
    apart = np.sqrt(np.einsum("ij,ij->i", offsets, offsets)) / sight.radius
    # From afar the whole sight is kept, so that a flight passes through the scene and not through a void.
    if sight.radius > 3 * (extent + 4 * size):
        reach = 1.5
    else:
        reach = max(np.sort(apart[apart < 2])[_NEIGHBOURS:].min(initial=2), 0.6)
    weights = np.zeros(len(means), np.float32)
    weights[slab[apart < reach]] = _GHOST
    weights[depiction.findings.flagged(focus.rows)[body.rows]] = 1
    # A few Gaussians are far quicker to colour and draw on their own.
    kept = np.flatnonzero(weights > 0)
    return (body[kept], weights[kept]) if 0 < len(kept) < len(means) // 2 else (body, weights)


def _receded(body: Body, theme: Theme, saturation: float, contrast: float) -> Floats:
    key = (theme, saturation, contrast)
    if key not in body.receded:
        mixing = contrast * (saturation * np.eye(3) + (1 - saturation) * LUMA[:, None])
        colours = as_numpy(body.gaussians.colors, np.float32).clip(0, 1) @ mixing.astype(np.float32)
        # Never quite the canvas's own colour, so that black and white things keep their shape on either.
        for channel, canvas in zip(colours.T, rgb(theme.canvas), strict=True):
            channel += canvas * (0.9 - contrast) + 0.1 * (theme == DARK)
        body.receded[key] = colours
    return body.receded[key]
