"""The overlays of the selection: rings, outlines, and what each Gaussian does with its mass."""

import numpy as np

from gsviewer.inspection.palette import rgb
from gsviewer.inspection.panes import Caption
from gsviewer.inspection.views.correspondence.depiction import Depiction
from gsviewer.inspection.views.correspondence.findings import Rows, Values
from gsviewer.inspection.views.correspondence.marks import markers
from gsviewer.inspection.views.correspondence.signs import Sign
from gsviewer.inspection.views.correspondence.tints import sibling_shades
from gsviewer.rendering import Lines, Overlay

_MOST_RINGS = 60  # more of a selection show by their colour alone
_MOST_NAMED = 6  # rows of the selection with a caption and an outline
_ROLES = (("parent", "child"), ("parent", "merged"), ("slot", "newborn"), ("dead", ""))  # by kind and state
_TURN = np.linspace(0, 2 * np.pi, 41)


def selection_overlays(depiction: Depiction, sides: tuple[int, ...]) -> list[Overlay]:
    """In a close-up, outlines, faint for the rows that this viewport does not draw; else rings."""
    findings, focus, theme = depiction.findings, depiction.focus, depiction.look.theme
    if not focus:
        return []
    here = np.isin(focus.rows >= findings.offset, sides)
    if focus.close:
        absent = focus.rows[~(here & findings.active[focus.rows])][:_MOST_NAMED]
        lines: list[Overlay] = []
        if len(absent):
            lines.append(Lines(*_ends(_ellipses(depiction, absent)), rgb(theme.text), 0.35, 1.0))
        if len(solid := np.flatnonzero(here & findings.active[focus.rows])[:_MOST_NAMED]) > 1:
            # Each sibling's widest ellipse shows through the others, which may hide it.
            rows, shades = focus.rows[solid], sibling_shades(depiction, focus)[solid]
            thinnest = np.abs(findings.column("scales", rows)).argmin(1)
            rims = _ellipses(depiction, rows)[np.arange(len(rows)), (thinnest + 1) % 3]
            lines.append(Lines(*_ends(rims), shades.repeat(len(_TURN) - 1, axis=0), on_top=True))
        return lines
    if (count := here.sum()) > _MOST_RINGS:
        return []
    ring = Sign("", "ring", theme.text, theme.text, "")
    return markers(depiction, depiction.positions(focus.rows[here]), ring, 22 if count <= _MOST_NAMED else 10)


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


def _ellipses(depiction: Depiction, rows: Rows) -> Values:
    """(N, 3, T, 3) the three principal ellipses of each, at two sigma like the solid ones."""
    axes = 2 * depiction.look.size * depiction.findings.axes(rows)
    circle = np.stack([np.cos(_TURN), np.sin(_TURN), 0 * _TURN], axis=1)
    rings = np.stack([np.roll(circle, turn, axis=1) for turn in range(3)])
    return np.einsum("nij,rtj->nrti", axes, rings) + depiction.positions(rows)[:, None, None]


def _ends(curves: Values) -> tuple[Values, Values]:
    return curves[..., :-1, :].reshape(-1, 3), curves[..., 1:, :].reshape(-1, 3)
