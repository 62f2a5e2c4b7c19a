"""Ids and groups for every valid row, keeping those that the user gave."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.identity import usable_ids
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy
from gsjepa.tracking.groups import draw_lots, find_groups
from gsjepa.tracking.paths import known_means


def has_groups(frame: Gaussians) -> bool:
    return frame.groups is not None and not ((as_numpy(frame.groups) < 0) & as_numpy(frame.valid)).any()


def complete_ids(frame: Gaussians) -> Tensor:
    """The frame's ids, with new ones for valid rows whose id is missing or shared."""
    if frame.ids is None:
        return torch.arange(len(frame), device=frame.means.device)
    lacking = as_numpy(frame.valid) & ~usable_ids(frame)
    if not lacking.any():
        return frame.ids
    ids = as_numpy(frame.ids).copy()
    ids[lacking] = max(ids.max(), -1) + 1 + np.arange(lacking.sum())
    return torch.from_numpy(ids).to(frame.ids.device)


def complete_groups(frames: Sequence[Gaussians]) -> Tensor:
    """Labels for the last of frames that share their rows."""
    labels = label_rows(frames[-1], [known_means(frame) for frame in frames[:-1]])
    return torch.from_numpy(labels).to(frames[-1].means.device)


def label_rows(
    now: Gaussians, past: Sequence[Floats], previous: Rows | None = None, first_label: int = 1
) -> Rows:
    """Rows with no label of their own (a negative one) are grouped by motion, under labels that are free.

    `past` holds the earlier means (N, 3) of the rows, oldest first.
    """
    labels = np.full(len(now), -1) if now.groups is None else as_numpy(now.groups).copy()
    lacking = (labels < 0) & as_numpy(now.valid)
    chosen = slice(None) if lacking.all() else lacking
    offset = labels.max(initial=-1) + 1
    earlier = None if previous is None else previous[chosen] - offset
    lots = draw_lots(as_numpy(now.colors)[chosen], as_numpy(now.opacities)[chosen])
    paths = np.stack([means[chosen] for means in (*past, as_numpy(now.means))])
    labels[chosen] = offset + find_groups(paths, lots, earlier, max(first_label - offset, 1))
    # Invalid rows are never used, so they must not add a group.
    labels[labels < 0] = labels.max(initial=0)
    return labels
