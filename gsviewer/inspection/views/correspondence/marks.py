"""The overlays of a viewport: the plan's edges, the events' markers, and the words beside them."""

import numpy as np

from gsviewer.inspection.palette import rgb, scale_colours
from gsviewer.inspection.panes import Caption
from gsviewer.inspection.views.correspondence.bodies import Body
from gsviewer.inspection.views.correspondence.depiction import Depiction, sampled
from gsviewer.inspection.views.correspondence.findings import Values
from gsviewer.inspection.views.correspondence.signs import KINDS, PERSISTENT, TRANSPORTED, WRONG, Sign
from gsviewer.inspection.views.correspondence.tints import UNMATCHED, kind_colours
from gsviewer.rendering import Arrows, Lines, Overlay, Points

MARKER = 15  # pixels across

_FEW_EDGES = 400  # so few are drawn over the Gaussians, and in full strength
_MOST_WRONG = 40  # markers
_CROWD = 1_000  # Gaussians; fewer need no dots
_FEW_DOTS, _MOST_DOTS = 60, 6_000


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
    return overlays + markers(depiction, middles[depiction.sight.spread(middles, _MOST_WRONG)], WRONG, 9)


def event_overlays(depiction: Depiction, places: Values) -> list[Overlay]:
    kinds = depiction.findings.kinds[depiction.marked]
    return [
        overlay
        for kind, sign in reversed(list(enumerate(KINDS)))
        for overlay in markers(depiction, places[kinds == kind], sign, MARKER)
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
    size = (7 if len(rows) < _FEW_DOTS else 2.2) if loud else 2.0
    return [Points(body.gaussians.means[rows], tints, 0.9 if loud else 0.6, size, on_top=loud)]


def event_captions(depiction: Depiction, places: Values) -> list[Caption]:
    """Names the first marker of each kind, so that the picture needs no legend to be read."""
    kinds, there = depiction.findings.kinds[depiction.marked], ~np.isnan(places[:, 0])
    return [
        Caption(tuple(place.tolist()), sign.name, sign.colour(depiction.look.theme))
        for kind, sign in enumerate(KINDS)
        for place in places[there & (kinds == kind)][:1]
    ]


def markers(depiction: Depiction, places: Values, sign: Sign, size: float) -> list[Overlay]:
    """With a rim in the canvas's colour, so that they show on anything."""
    theme, places = depiction.look.theme, places[~np.isnan(places[:, 0])]
    strokes = ((theme.canvas, 0.8, 5.0), (sign.colour(theme), 1.0, 2.2)) if len(places) else ()
    return [
        Points(places, rgb(colour), alpha, size, sign.shape, width, True) for colour, alpha, width in strokes
    ]
