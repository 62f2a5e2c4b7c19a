"""The edits that an optimiser makes to rows that have ids, with their lineage recorded."""

import numpy as np
import torch
from torch import Tensor

from gsjepa.geometry.rotations import quat_to_matrix, rotate
from gsjepa.matching.identity import PARENTS
from gsjepa.scene import Gaussians


def split(parents: Gaussians, factor: float, draw: np.random.Generator) -> Gaussians:
    """One child of each row, as 3DGS makes it: drawn from the parent, and smaller."""
    offsets = rotate(
        quat_to_matrix(parents.quats), parents.scales * torch.from_numpy(draw.normal(size=(len(parents), 3)))
    )
    lineage = dict(zip(PARENTS, (parents.columns()["ids"], np.full(len(parents), -1)), strict=True))
    return parents.replace(
        means=parents.means + offsets, scales=parents.scales / factor, extras={**parents.extras, **lineage}
    )


def merge(first: Gaussians, second: Gaussians, by_opacity: bool = False) -> Gaussians:
    """Row by row, the Gaussian that has the moments of the two."""
    weights = [
        side.opacities + 1e-6 if by_opacity else torch.ones_like(side.opacities) for side in (first, second)
    ]
    share = (weights[1] / (weights[0] + weights[1]))[:, None]
    step = second.means - first.means
    spread = (share * (1 - share))[..., None] * step[:, :, None] * step[:, None, :]
    return Gaussians.from_covars(
        first.means + share * step,
        first.covars.lerp(second.covars, share[..., None]) + spread,
        opacities=first.opacities.maximum(second.opacities),
        colors=first.colors.lerp(second.colors, share),
        features=None
        if first.features is None or second.features is None
        else first.features.lerp(second.features, share),
        ids=first.ids,
        groups=first.groups,
        extras=first.extras
        | dict(zip(PARENTS, (first.columns()["ids"], second.columns()["ids"]), strict=True)),
    )


def joined(*parts: Gaussians) -> Gaussians:
    """The rows of all, in the columns of the first."""

    def stacked(tables: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        return {name: torch.cat([table[name] for table in tables]) for name in tables[0]}

    return parts[0].replace(
        **stacked([part.columns() for part in parts]), extras=stacked([part.extras for part in parts])
    )
