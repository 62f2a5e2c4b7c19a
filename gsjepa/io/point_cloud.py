"""A plain point cloud, such as the one that training starts from, shown as small round Gaussians."""

import numpy as np
import torch
from torch import Tensor

from gsjepa.scene import SH_C0, Gaussians

_NEIGHBOURS = 3
_SCALE_PER_SPACING = 0.3
_LONE_SCALE = 0.01


def as_gaussians(columns: dict[str, Tensor], extras: dict[str, Tensor]) -> Gaussians:
    means = columns["means"]
    if "opacity" in columns:
        extras = extras | {"opacity": columns["opacity"]}
    return Gaussians(
        means,
        torch.tensor([1.0, 0, 0, 0]).repeat(len(means), 1),
        torch.from_numpy(_scales(means.numpy()))[:, None].repeat(1, 3),
        colors=0.5 + SH_C0 * columns["dc"] if "dc" in columns else colors(columns),
        ids=columns.get("ids"),
        groups=columns.get("groups"),
        extras=extras,
        notes=["This is a point cloud: each point is shown as a small round Gaussian, sized by the spacing."],
    )


def colors(columns: dict[str, Tensor]) -> Tensor | None:
    """`red`, `green` and `blue` as 0..1, whether they run to 1, to 255 or to 65535."""
    if "rgb" not in columns:
        return None
    stored = columns["rgb"]
    rgb = stored.float()
    brightest = rgb.nan_to_num(0, 0, 0).max() if len(rgb) else 0
    if stored.is_floating_point() and brightest <= 4:
        return rgb
    return rgb / (255 if brightest <= 255 else 65535)


def _scales(points: np.ndarray) -> np.ndarray:
    from scipy.spatial import KDTree  # slow to import, and only point clouds need it

    finite = np.isfinite(points).all(1)
    # Repeated points would have no spacing, and make the tree quadratic.
    rows = np.ascontiguousarray(points[finite] + 0.0).view(f"V{3 * points.itemsize}")[:, 0]
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    distinct = points[finite][first]
    scales = np.full(len(points), _LONE_SCALE)
    if len(distinct) > 1:
        tree = KDTree(distinct, balanced_tree=False)
        ranks = list(range(2, 2 + min(_NEIGHBOURS, len(distinct) - 1)))
        spacing = np.empty(len(distinct))
        spacing[tree.indices] = tree.query(distinct[tree.indices], ranks, workers=-1)[0].mean(1)
        # A stray point far from the rest stays small.
        scales[finite] = _SCALE_PER_SPACING * np.minimum(spacing, 3 * np.median(spacing))[inverse]
    return scales
