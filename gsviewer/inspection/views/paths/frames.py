"""Both routes' frames at each group's centroid, with the arc and the arrow between them."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gsviewer.inspection.palette import Theme, rgb
from gsviewer.inspection.panes import Caption, Legend
from gsviewer.inspection.tables import number
from gsviewer.inspection.views.paths.display import route_colour
from gsviewer.rendering import Arrows, Axes, Lines, Overlay

if TYPE_CHECKING:
    from gsjepa.forecast import Endpoint

_MOST_GROUPS = 6
_FACTORS = [digit * 10**power for power in range(4) for digit in (1, 2, 5)]
_WIDEST_ANGLE = math.radians(40)
_LONGEST_SHIFT, _ARM = 0.3, 0.22  # of the scene's radius
_ARC_PIECES = 12


def readable_factor(steps: Iterable["Endpoint"], radius: float) -> float:
    """The largest round magnification at which no arc or arrow grows too large to read."""
    share = max(
        max(
            float(step.se3_angle.max()) / _WIDEST_ANGLE,
            float(step.se3_shift.max()) / (_LONGEST_SHIFT * radius),
        )
        for step in steps
    )
    fitting = [factor for factor in _FACTORS if factor * share <= 1]
    return fitting[-1] if fitting and share > 1e-5 else 1  # there is no use in magnifying rounding errors


def factor_words(factor: float) -> str:
    return "Gap at true size, 1x" if factor == 1 else f"Gap magnified {factor:,g}x"


def frames_legend(factor: float, groups: int, theme: Theme) -> Legend:
    marks = tuple((route, route_colour(route, theme), "line") for route in ("direct", "composed"))
    note = "for the worst groups" if groups > _MOST_GROUPS else ""
    return Legend(factor_words(factor), marks=(*marks, ("turn and shift", theme.text, "arrow")), note=note)


def group_frames(
    step: "Endpoint", labels: list[int], selected: int | None, factor: float, radius: float, theme: Theme
) -> tuple[tuple[Overlay, ...], tuple[Caption, ...]]:
    """Of the selected group, or else of the worst of those with `labels`. The first one is named."""
    from scipy.spatial.transform import Rotation

    every = step.group_labels.numpy()
    order = np.argsort(-step.se3_disagreement.numpy(), kind="stable")
    chosen = order[np.isin(every[order], [selected] if selected in labels else labels)]
    arm = _ARM * radius
    if len(chosen) > _MOST_GROUPS:
        chosen = _apart(chosen, _poses(step.direct_motion.numpy(), step)[:, :3, 3], 1.5 * arm)
    if not len(chosen):
        return (), ()
    direct, composed = (
        _poses(motion.numpy(), step)[chosen] for motion in (step.direct_motion, step.composed_motion)
    )
    turns = (
        factor * Rotation.from_matrix(composed[:, :3, :3] @ direct[:, :3, :3].transpose(0, 2, 1)).as_rotvec()
    )
    composed[:, :3, :3] = Rotation.from_rotvec(turns).as_matrix() @ direct[:, :3, :3]
    composed[:, :3, 3] = direct[:, :3, 3] + factor * (composed[:, :3, 3] - direct[:, :3, 3])

    # The arc follows the tip of the axis that turns farthest.
    axis = np.abs(np.einsum("mi,mij->mj", turns, direct[:, :3, :3])).argmin(1)
    tips = arm * direct[np.arange(len(chosen)), :3, axis]
    arc = np.stack(
        [Rotation.from_rotvec(part * turns).apply(tips) for part in np.linspace(0, 1, _ARC_PIECES + 1)]
    )
    arc += composed[:, :3, 3]
    starts, ends = arc[:-1].reshape(-1, 3), arc[1:].reshape(-1, 3)

    def strokes(width: float, casing: str = "") -> list[Overlay]:
        ink, style = rgb(casing or theme.text), dict[str, Any](width=width, on_top=True)
        return [
            Axes(direct, arm, rgb(casing or route_colour("direct", theme)), **style),
            Axes(composed, arm, rgb(casing or route_colour("composed", theme)), **style),
            Lines(starts, ends, ink, **style),
            Arrows(direct[:, :3, 3], composed[:, :3, 3], ink, **style),
        ]

    first = int(chosen[0])
    angle, shift = float(step.se3_angle[first]), float(step.se3_shift[first])
    amount = f"{number(math.degrees(angle))}°" if angle >= shift else f"shift {number(shift)}"
    words = f"group {every[first]}: {amount}"
    caption = Caption(tuple(arc[_ARC_PIECES // 2, 0].tolist()), words, theme.text)
    return (*strokes(5, theme.canvas), *strokes(2.2)), (caption,)


def _apart(order: NDArray[np.int64], places: NDArray[np.float64], gap: float) -> NDArray[np.int64]:
    """The first few whose frames would not tangle with an earlier one's."""
    kept: list[int] = []
    while len(order) and len(kept) < _MOST_GROUPS:
        kept.append(order[0])
        order = order[1:][np.linalg.norm(places[order[1:]] - places[order[0]], axis=1) > gap]
    return np.array(kept)


def _poses(motions: NDArray[np.float64], step: "Endpoint") -> NDArray[np.float64]:
    """Where each motion takes the world's axes, set at its group's centroid. (M, 4, 4)."""
    poses = motions.copy()
    poses[:, :3, 3] += np.einsum("mij,mj->mi", motions[:, :3, :3], step.group_centroids.numpy())
    return poses
