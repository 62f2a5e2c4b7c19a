"""The overlays of a viewport: the plan's edges, the events' markers, and the words beside them."""

import numpy as np

from gsviewer.inspection.palette import rgb, scale_colours
from gsviewer.inspection.panes import Caption
from gsviewer.inspection.views.correspondence.bodies import Body
from gsviewer.inspection.views.correspondence.depiction import Depiction, sampled
from gsviewer.inspection.views.correspondence.findings import Rows, Values
from gsviewer.inspection.views.correspondence.signs import KINDS, PERSISTENT, TRANSPORTED, WRONG, Sign
from gsviewer.inspection.views.correspondence.tints import UNMATCHED, kind_colours
from gsviewer.rendering import Arrows, Lines, Overlay, Points

MARKER = 15  # pixels across

_FEW_EDGES = 400  # so few are drawn over the Gaussians, and in full strength
_MOST_WRONG = 40  # markers
_MOST_RINGS = 60  # more of a selection show by their colour alone
_CROWD, _MOST_DOTS = 1_000, 6_000
_MOST_NAMED = 6  # rows of the selection with a caption and an outline
_ROLES = (("parent", "child"), ("parent", "merged"), ("slot", "newborn"), ("dead", ""))  # by kind and state
_TURN = np.linspace(0, 2 * np.pi, 41)


def edge_overlays(depiction: Depiction) -> list[Overlay]:
    """As wide as their mass: plain lines where ids fix them, arrows where mass is transported."""
    findings, theme, edges = depiction.findings, depiction.look.theme, depiction.edges
    events, wrong, persistent = findings.edge_event[edges], findings.wrong[edges], findings.persistent[edges]
    plain = np.array([rgb(sign.colour(theme)) for sign in (TRANSPORTED, PERSISTENT)], np.float32)
    colours = plain[persistent.astype(int)]
    colours[events >= 0] = kind_colours(theme)[findings.kinds[events[events >= 0]]]
    colours[wrong] = rgb(WRONG.colour(theme))
    few = len(edges) <= _FEW_EDGES
    loud = ((events >= 0) | wrong) & few
    if focus := depiction.focus:
        selected = np.isin(edges, focus.edges, kind="table") & (len(focus.edges) <= _FEW_EDGES)
        colours[selected & ~wrong] = rgb(theme.text)
        loud |= selected
    widths = (0.4 + 0.6 * findings.mass[edges].clip(0, 1)) * np.where(loud, 2.2, 1.3)
    starts, ends = depiction.positions(findings.starts[edges]), depiction.positions(findings.ends[edges])
    overlays: list[Overlay] = []
    for on_top, alpha in ((False, 0.45 if few else 0.7), (True, 0.95)):
        for kind, fixed in ((Lines, True), (Arrows, False)):
            if (own := (loud == on_top) & (persistent == fixed)).any():
                overlays.append(kind(starts[own], ends[own], colours[own], alpha, widths[own], on_top or few))
    middles = (starts[wrong] + ends[wrong]) / 2
    return overlays + _markers(depiction, middles[depiction.sight.spread(middles, _MOST_WRONG)], WRONG, 9)


def event_overlays(depiction: Depiction, places: Values) -> list[Overlay]:
    kinds = depiction.findings.kinds[depiction.marked]
    return [
        overlay
        for kind, sign in reversed(list(enumerate(KINDS)))
        for overlay in _markers(depiction, places[kinds == kind], sign, MARKER)
    ]


def dot_overlays(depiction: Depiction, body: Body, colours: Values) -> list[Overlay]:
    """A capture's Gaussians are too small and faint to carry a colour, so those that matter get a dot."""
    findings, focus = depiction.findings, depiction.focus
    if depiction.close or len(body.rows) < _CROWD:
        return []
    if focus and focus.label:
        matters = findings.flagged(focus.rows)
    else:
        matters = findings.dustbin >= UNMATCHED if depiction.dustbin else depiction.passes[findings.event_of]
        matters &= depiction.in_groups
    rows = sampled(np.flatnonzero((matters & findings.active)[body.rows]), _MOST_DOTS)
    by_mass = depiction.dustbin and not (focus and focus.label)
    tints = scale_colours(findings.dustbin[body.rows[rows]], 0, 1) if by_mass else colours[rows]
    loud = depiction.dustbin or bool(focus and focus.label)
    size = (7 if len(rows) < _MOST_RINGS else 2.6) if loud else 2.0
    return [Points(body.gaussians.means[rows], tints, 0.9 if loud else 0.6, size, on_top=loud)]


def event_captions(depiction: Depiction, places: Values) -> list[Caption]:
    """Names the first marker of each kind, so that the picture needs no legend to be read."""
    kinds, there = depiction.findings.kinds[depiction.marked], ~np.isnan(places[:, 0])
    return [
        Caption(tuple(place.tolist()), sign.name, sign.colour(depiction.look.theme))
        for kind, sign in enumerate(KINDS)
        for place in places[there & (kinds == kind)][:1]
    ]


def selection_overlays(depiction: Depiction, sides: tuple[int, ...]) -> list[Overlay]:
    """In a close-up, outlines of the rows that this viewport does not draw; else rings on the others."""
    findings, focus, theme = depiction.findings, depiction.focus, depiction.look.theme
    if not focus:
        return []
    here = np.isin(focus.rows >= findings.offset, sides)
    if focus.close:
        absent = focus.rows[~(here & findings.active[focus.rows])][:_MOST_NAMED]
        return [Lines(*_outlines(depiction, absent), rgb(theme.text), 0.35, 1.0)] if len(absent) else []
    places = depiction.positions(focus.rows[here])
    ring = Sign("", "ring", theme.text, theme.text, "")
    return (
        _markers(depiction, places, ring, 22 if len(places) <= _MOST_NAMED else 10)
        if len(places) <= _MOST_RINGS
        else []
    )


def selection_captions(depiction: Depiction, sides: tuple[int, ...]) -> list[Caption]:
    """What each selected Gaussian does with its mass."""
    findings, focus, theme = depiction.findings, depiction.focus, depiction.look.theme
    if not focus or focus.label:
        return []
    captions = []
    for row in focus.rows[:_MOST_NAMED].tolist():
        side, own = findings.locate(row)
        if side in sides:
            mass = findings.mass[(findings.ends if side else findings.starts) == row].sum()
            role = "" if focus.event is None else _ROLES[findings.kinds[focus.event]][side]
            text = f"{role} {own} {'gets' if side else 'sends'} {mass:.2f}"
            if findings.dustbin[row] > mass:
                text = f"{role} {own}: {findings.dustbin[row]:.2f} {('to', 'from')[side]} the dustbin"
            captions.append(
                Caption(tuple(depiction.positions(np.array([row]))[0].tolist()), text.strip(), theme.text)
            )
    return captions


def _markers(depiction: Depiction, places: Values, sign: Sign, size: float) -> list[Overlay]:
    """With a rim in the canvas's colour, so that they show on anything."""
    theme, places = depiction.look.theme, places[~np.isnan(places[:, 0])]
    strokes = ((theme.canvas, 0.8, 5.0), (sign.colour(theme), 1.0, 2.2)) if len(places) else ()
    return [
        Points(places, rgb(colour), alpha, size, sign.shape, width, True) for colour, alpha, width in strokes
    ]


def _outlines(depiction: Depiction, rows: Rows) -> tuple[Values, Values]:
    """The three principal ellipses of each, at two sigma like the solid ones."""
    axes = 2 * depiction.look.size * depiction.findings.axes(rows)
    circle = np.stack([np.cos(_TURN), np.sin(_TURN), 0 * _TURN], axis=1)
    rings = np.stack([np.roll(circle, turn, axis=1) for turn in range(3)])
    points = np.einsum("nij,rtj->nrti", axes, rings) + depiction.positions(rows)[:, None, None]
    return points[:, :, :-1].reshape(-1, 3), points[:, :, 1:].reshape(-1, 3)
