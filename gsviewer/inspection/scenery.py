"""Panes made ready to draw: all the work that does not depend on the camera. Runs in the background."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gsjepa.errors import InputError
from gsjepa.progress import Progress
from gsviewer.inspection import trails
from gsviewer.inspection.choices import GROUP, ID, SPEED, Look, Selection
from gsviewer.inspection.colouring import Colours, colour, columns
from gsviewer.inspection.facts import Fact, gaussian_facts, group_facts
from gsviewer.inspection.palette import rgb
from gsviewer.inspection.panes import Content, Legend, Needs, Pane
from gsviewer.rendering import Overlay, Points

_FADED = 0.07  # the weight of the groups that are not selected
_SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Drawing:
    pane: Pane
    content: Content | None = None
    colors: Colours = None
    weights: NDArray[np.float32] | None = None
    overlays: tuple[Overlay, ...] = ()
    selected: int | None = None  # row
    uploads: dict[Any, Any] = field(default_factory=dict)  # gsplat's copy on the GPU, for the next camera


@dataclass(frozen=True, eq=False)
class Scenery:
    drawings: tuple[Drawing, ...]
    look: Look
    legends: tuple[Legend, ...] = ()
    columns: tuple[str, ...] = ()  # what else it could be coloured by
    asked: Selection = Selection()  # noqa: RUF009 (it is immutable)
    selection: Selection = Selection()  # noqa: RUF009 `asked`, with its id and group filled in
    facts: tuple[Fact, ...] = ()

    def extent(self, group: int | None = None) -> tuple[NDArray[Any], NDArray[Any]]:
        """The means and scales of a sample of what is drawn, or of one group."""
        chosen = []
        for drawing in self.drawings:
            if drawing.content:
                gaussians = drawing.content.gaussians
                mask = _drawn(drawing.content, drawing.weights)
                if group is not None and gaussians.groups is not None:
                    mask = mask & (gaussians.groups.cpu().numpy() == group)
                rows = np.flatnonzero(mask)
                chosen.append((drawing.content, rows[:: len(rows) // _SAMPLE + 1]))
        return _gather(chosen)

    def selected_extent(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return _gather(
            [(it.content, [it.selected]) for it in self.drawings if it.content and it.selected is not None]
            + [
                (it.content, it.content.chosen)
                for it in self.drawings
                if it.content and it.content.chosen is not None
            ]
        )


def prepare(panes: Sequence[Pane], look: Look, selection: Selection, progress: Progress) -> Scenery:
    by_group = look.hidden or look.isolated is not None or selection != Selection()
    needs = Needs(
        labels=bool(by_group) or look.colour_by in (GROUP, ID),
        past=trails.LENGTH if look.trails else int(look.colour_by == SPEED),
    )
    drawings = [_load(pane, needs, progress) for pane in panes]
    contents = {index: drawing.content for index, drawing in enumerate(drawings) if drawing.content}
    tints, legend = colour(list(contents.values()), look.colour_by)
    found = identified(selection, contents.get(selection.pane))
    for (index, content), tint in zip(contents.items(), tints, strict=True):
        if content.spared is not None and content.colors is not None and tint is not None:
            tint = np.where(content.spared[:, None], content.colors, tint)
        weights = _weights(content, look, found)
        row = _find(found, index, content)
        overlays = [*content.overlays, *_marker(content, row, look)]
        if look.trails and (lines := trails.trails(content, _drawn(content, weights), rgb(look.theme.text))):
            overlays.append(lines)
        drawings[index] = Drawing(drawings[index].pane, content, tint, weights, tuple(overlays), row)
    own = (each for content in contents.values() for each in (content.legend, *content.more_legends))
    legends = (legend, *own, _hidden_legend(look))
    return Scenery(
        tuple(drawings),
        look,
        tuple(dict.fromkeys(filter(None, legends))) if contents else (),
        tuple(dict.fromkeys(name for content in contents.values() for name in columns(content))),
        selection,
        found,
        _facts(drawings, found),
    )


def _load(pane: Pane, needs: Needs, progress: Progress) -> Drawing:
    if pane.content is None:
        return Drawing(pane)
    try:
        content = pane.content(needs, progress)
    except InputError as error:
        return Drawing(replace(pane, message=str(error)))
    if not content.gaussians.active.any():
        return Drawing(replace(pane, message="This frame has no Gaussians. Choose another frame or scene."))
    if unusable := len(content.gaussians) - int(content.gaussians.valid.count_nonzero()):
        pane = replace(pane, subtitle=f"{pane.subtitle} ({unusable:,} not valid)".strip())
    return Drawing(pane, content)


def identified(selection: Selection, content: Content | None) -> Selection:
    """Fills in the id and group of a Gaussian that has just been clicked."""
    if selection.row is None or selection.id is not None or not content or content.frame != selection.frame:
        return selection
    gaussians, row = content.gaussians, selection.row
    return replace(selection, id=_label(gaussians.ids, row), group=_label(gaussians.groups, row))


def _label(labels: Any, row: int) -> int | None:
    return int(labels[row]) if labels is not None and row < len(labels) and labels[row] >= 0 else None


def _find(selection: Selection, pane: int, content: Content) -> int | None:
    gaussians = content.gaussians
    if selection.row is None:
        return None
    clicked_here = (pane, content.frame) == (selection.pane, selection.frame)
    same = selection.id in (None, _label(gaussians.ids, selection.row))
    if clicked_here and same and selection.row < len(gaussians):
        return selection.row
    if selection.id is None or gaussians.ids is None:
        return None
    rows = ((gaussians.ids == selection.id) & gaussians.active).nonzero()
    return int(rows[0]) if len(rows) else None


def _weights(content: Content, look: Look, selection: Selection) -> NDArray[np.float32] | None:
    highlighted = selection.group if selection.row is None else None
    if content.gaussians.groups is None or (
        not look.hidden and look.isolated is None and highlighted is None
    ):
        return content.weights
    groups = content.gaussians.groups.cpu().numpy()
    weights = (~np.isin(groups, list(look.hidden))).astype(np.float32)
    if look.isolated is not None:
        weights *= groups == look.isolated
    elif highlighted is not None and look.shows(highlighted):
        weights[groups != highlighted] *= _FADED
    return weights if content.weights is None else weights * content.weights


def _drawn(content: Content, weights: NDArray[np.float32] | None) -> NDArray[np.bool_]:
    active = content.gaussians.active.cpu().numpy()
    return active if weights is None else active & (weights > 0)


def _marker(content: Content, row: int | None, look: Look) -> list[Overlay]:
    if row is None:
        return []
    mean = content.gaussians.means[row : row + 1]
    rings = ((look.theme.canvas, 18, 5), (look.theme.text, 15, 2))
    return [
        Points(mean, rgb(colour), size=size, shape="ring", width=width, on_top=True)
        for colour, size, width in rings
    ]


def _facts(drawings: list[Drawing], selection: Selection) -> tuple[Fact, ...]:
    for drawing in (*drawings[selection.pane : selection.pane + 1], *drawings):
        if drawing.content and drawing.selected is not None:
            return gaussian_facts(
                drawing.content.gaussians, drawing.selected, drawing.pane.title * (len(drawings) > 1)
            )
        if drawing.content and selection.row is None and selection.group is not None:
            return group_facts(drawing.content.gaussians, selection.group)
    if selection.row is not None:
        return (Fact("Gaussian", "not in this frame", "It is unborn or gone here, or cannot be followed."),)
    return ()


def _hidden_legend(look: Look) -> Legend | None:
    if look.isolated is not None:
        return Legend(f"Only group {look.isolated}")
    labels = ", ".join(map(str, sorted(look.hidden)))
    return Legend(f"Hidden: group{'s' * (len(look.hidden) > 1)} {labels}") if look.hidden else None


def _gather(chosen: Sequence[tuple[Content, Any]]) -> tuple[NDArray[Any], NDArray[Any]]:
    means, scales = [np.empty((0, 3))], [np.empty((0, 3))]
    for content, rows in chosen:
        means.append(content.gaussians.means.detach().cpu().numpy()[rows])
        scales.append(content.gaussians.scales.detach().cpu().numpy()[rows])
    return np.concatenate(means), np.concatenate(scales)
