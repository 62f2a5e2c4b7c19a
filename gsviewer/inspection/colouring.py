"""Colour by group, id, speed or a column, on one scale for all panes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gsviewer.inspection.choices import APPEARANCE, GROUP, ID, SPEED
from gsviewer.inspection.palette import UNKNOWN, group_colour, label_colours, scale_colours
from gsviewer.inspection.panes import Content, Legend

Colours = NDArray[np.float32] | None  # (N, 3); None keeps the Gaussians' own

_MOST_SWATCHES = 12
_SAMPLE = 50_000


def columns(content: Content) -> list[str]:
    """What it can be coloured by, beyond the modes that always exist."""
    return [*content.columns, *content.gaussians.extras]


def colour(contents: Sequence[Content], mode: str) -> tuple[list[Colours], Legend | None]:
    if mode == APPEARANCE:
        return [content.colors for content in contents], None
    values = [_values(content, mode) for content in contents]
    if own := next((content.scale for content in contents if content.scale and content.scale.span), None):
        return [None if column is None else scale_colours(column, *own.span or ()) for column in values], own
    known = [
        column[::stride][content.gaussians.active.cpu().numpy()[::stride]]
        for content, column in zip(contents, values, strict=True)
        if column is not None and (stride := len(column) // _SAMPLE + 1)
    ]
    sample = np.concatenate(known) if known else np.empty(0)
    sample = sample[np.isfinite(sample)]
    if not len(sample):
        why = "needs an earlier frame to measure from" if mode == SPEED else "is not known here"
        return [None] * len(contents), Legend(mode.capitalize() if mode == SPEED else mode, note=why)
    if sample.dtype.kind in "iub" and (mode in (GROUP, ID) or len(np.unique(sample)) <= _MOST_SWATCHES):
        tinted = [None if column is None else label_colours(column.astype(np.int64)) for column in values]
        return tinted, _swatches(mode, np.unique(sample).astype(np.int64).tolist())
    low, high = _span(sample.astype(np.float64))
    low = 0.0 if mode == SPEED else low
    tinted = [None if column is None else scale_colours(column, low, high) for column in values]
    if mode == SPEED:
        return tinted, Legend("Speed", span=(low, high), note="units a frame")
    return tinted, Legend(mode, span=(low, high))


def speeds(content: Content) -> NDArray[np.floating] | None:
    """(N,) distance a frame since the last earlier moment."""
    if not content.past:
        return None
    steps = content.gaussians.means.detach().cpu().numpy() - content.past[-1].means
    return np.sqrt(np.einsum("ij,ij->i", steps, steps)) / (content.frame - content.past[-1].frame)


def _values(content: Content, mode: str) -> NDArray[Any] | None:
    gaussians = content.gaussians
    if mode == SPEED:
        return speeds(content)
    if mode in content.columns:
        return content.columns[mode]()
    tensor = {**gaussians.extras, GROUP: gaussians.groups, ID: gaussians.ids}.get(mode)
    if tensor is None:
        return None
    tensor = tensor.detach().cpu()
    if tensor.ndim > 1:
        tensor = tensor.flatten(1)
        tensor = tensor[:, 0] if tensor.shape[1] == 1 else tensor.float().norm(dim=1)
    return tensor.numpy()


def _span(values: NDArray[np.float64]) -> tuple[float, float]:
    """The bulk of the values, so that a few outliers do not take the whole scale."""
    low, high = np.quantile(values, [0.01, 0.99]).tolist()
    return (low, high) if high > low else (float(values.min()), float(values.max()))


def _swatches(mode: str, labels: list[int]) -> Legend:
    if mode == ID:
        return Legend("Id", note="a Gaussian keeps its colour over time; colours repeat")
    named = [(str(label), group_colour(label)) for label in labels if label >= 0]
    more = f"and {len(named) - _MOST_SWATCHES} more" if len(named) > _MOST_SWATCHES else ""
    swatches = named[:_MOST_SWATCHES] + [("none", UNKNOWN)] * (labels[0] < 0)
    return Legend("Group" if mode == GROUP else mode, tuple(swatches), note=more)
