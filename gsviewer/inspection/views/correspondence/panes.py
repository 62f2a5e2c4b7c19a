"""The viewports of a match, with their legends."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gsjepa.progress import Progress
from gsviewer.inspection.choices import APPEARANCE
from gsviewer.inspection.following import origins
from gsviewer.inspection.panes import Click, Content, Legend, Moment, Needs, Pane
from gsviewer.inspection.views.correspondence import highlights, marks
from gsviewer.inspection.views.correspondence.bodies import Body
from gsviewer.inspection.views.correspondence.choices import BESIDE, DUSTBIN, OVERLAID
from gsviewer.inspection.views.correspondence.depiction import Depiction
from gsviewer.inspection.views.correspondence.findings import Findings, Rows, Values
from gsviewer.inspection.views.correspondence.signs import (
    AFTER,
    BEFORE,
    KINDS,
    PERSISTENT,
    TRANSPORTED,
    WRONG,
)
from gsviewer.inspection.views.correspondence.states import State
from gsviewer.inspection.views.correspondence.tints import close_up, spared, tints

if TYPE_CHECKING:
    from gsjepa import Gaussians

Picked = Callable[[Findings, int | None, int | None], None]
"""Takes a click: the event of the marker there, and else the row of the Gaussian there."""

DUSTBIN_SCALE = Legend("Dustbin mass", span=(0, 1))

_MEANINGS = (
    "The state that mass comes from. Click a marker or a Gaussian.",
    "The state that mass goes to. Click a marker or a Gaussian.",
)


def match_panes(depiction: Depiction, frame: int, picked: Picked, note: str) -> tuple[Pane, ...]:
    (source, target), morph = depiction.findings.pair, depiction.arrangement.morph
    content = partial(_content, depiction, frame, picked)
    if depiction.focus and depiction.close and depiction.focus.event is not None:
        note = note or f"one {KINDS[depiction.findings.kinds[depiction.focus.event]].name.lower()}"
    gone = f"morphed {morph:.0%}" * bool(morph)
    if depiction.arrangement.layout == BESIDE:
        return (
            Pane(source.title, _joined(source.detail, gone), partial(content, (0,)), meaning=_MEANINGS[0]),
            Pane(target.title, _joined(target.detail, note), partial(content, (1,)), meaning=_MEANINGS[1]),
        )
    details = " → ".join(dict.fromkeys(filter(None, (source.detail, target.detail))))
    title = f"{source.title} → {target.title}"
    return (Pane(title, _joined(details, gone, note), partial(content, (0, 1)), meaning=_MEANINGS[0]),)


def plain_pane(state: State, frame: int, note: str = "") -> Pane:
    """A state that has not been matched yet."""
    return Pane(
        state.title, _joined(state.detail, note), lambda needs, progress: Content(state.load(), frame)
    )


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def _content(
    depiction: Depiction, frame: int, picked: Picked, sides: tuple[int, ...], needs: Needs, progress: Progress
) -> Content:
    findings, focus = depiction.findings, depiction.focus
    morph = depiction.arrangement.morph if 0 in sides else 0
    if morph and depiction.arrangement.layout == OVERLAID:
        sides = (0,)  # the target would hide what happens
    body = depiction.bodies.of(sides, morph, depiction.shifts)
    mixed = len(sides) > 1 and not depiction.shifts.any()
    body, weights = close_up(depiction, focus, body) if focus and focus.close else (body, None)
    chosen = np.flatnonzero(findings.flagged(focus.rows)[body.rows]) if focus else None
    if weights is not None and mixed:
        weights[(weights == 1) & (body.rows < findings.offset)] = 0  # outlined, or it would hide its children
    places = [depiction.places(side, 0 if side else morph) for side in sides]
    if mixed:
        places = [np.where(np.isnan(places[0]), places[1], places[0])]
    solid = (1,) if mixed and depiction.close else sides
    colours = tints(depiction, body, by_state=mixed)
    overlays = [
        *marks.dot_overlays(depiction, body, colours),
        *marks.edge_overlays(depiction),
        *highlights.selection_overlays(depiction, solid),
    ]
    captions = highlights.selection_captions(depiction, sides) if not morph else []
    for own in places:
        overlays += marks.event_overlays(depiction, own)
        captions += marks.event_captions(depiction, own)
    return Content(
        _solid(body, chosen) if depiction.close and not morph else body.gaussians,
        frame,
        past=_past(findings, body, frame) if needs.past and sides == (1,) else (),
        columns={DUSTBIN: lambda: findings.dustbin[body.rows]},
        overlays=tuple(overlays),
        colors=colours,
        weights=weights,
        more_legends=_legends(depiction, mixed),
        scale=DUSTBIN_SCALE if depiction.dustbin else None,
        spared=None if depiction.look.colour_by == APPEARANCE else spared(depiction, body),
        captions=tuple(captions),
        style="ellipsoids" if depiction.close else None,
        clicked=partial(_click, depiction, body, places, picked),
        chosen=chosen,
    )


def _solid(body: Body, chosen: Rows | None) -> "Gaussians":
    """A faint Gaussian would be left out of a picture of ellipsoids."""
    opacities = body.gaussians.opacities.detach().clone()
    opacities[chosen] = 1
    return body.gaussians.replace(opacities=opacities)


def _past(findings: Findings, body: Body, frame: int) -> tuple[Moment, ...]:
    start, end = (state.frame for state in findings.pair)
    gap = 1 if start is None or end is None else max(abs(end - start), 1)
    rows = origins(findings.match.plan)[body.rows - findings.offset]
    return (Moment.of(frame - gap, findings.state(0), rows),)


def _legends(depiction: Depiction, mixed: bool) -> tuple[Legend, ...]:
    """From the bottom up."""
    findings, theme, edges = depiction.findings, depiction.look.theme, depiction.edges
    signs = (PERSISTENT, TRANSPORTED, *(WRONG,) * (findings.scores is not None))
    left_out = len(findings.mass) - len(edges)
    note = f"{len(edges):,} drawn, {left_out:,} left out" if left_out else f"all {len(edges):,} drawn"
    legends = [Legend("Edges", note=note, marks=tuple((it.name, it.colour(theme), it.shape) for it in signs))]
    if depiction.close:
        return (*legends, Legend("Faint outlines", note="the other state's Gaussians; Esc goes back"))
    if depiction.dustbin:
        return tuple(legends)
    unmarked = len(depiction.marked) < len(depiction.events)
    note = f"{len(depiction.marked)} of {len(depiction.events):,} marked; zoom in for more" * unmarked
    kinds = tuple((sign.name.lower(), sign.colour(theme), sign.shape) for sign in KINDS)
    legends.append(Legend("Events", note=note, marks=kinds))
    if mixed:
        states = zip(findings.pair, (BEFORE, AFTER), strict=True)
        legends.append(
            Legend("Unchanged", tuple((it.title.lower(), sign.colour(theme)) for it, sign in states))
        )
    return tuple(legends)


def _click(depiction: Depiction, body: Body, places: list[Values], picked: Picked, click: Click) -> None:
    pixels, depths = click.camera.project(np.concatenate(places))
    apart = np.where(depths > 0, np.linalg.norm(pixels - click.place, axis=1), np.inf)
    if len(apart) and apart.min() <= 0.7 * marks.MARKER * click.density:
        picked(depiction.findings, int(depiction.marked[apart.argmin() % len(depiction.marked)]), None)
    else:
        picked(depiction.findings, None, None if click.row is None else int(body.rows[click.row]))
