"""The predictive state (eq. 9). A token's scalars ignore units and axes, and its vectors follow them."""

from dataclasses import dataclass

from torch import Tensor

from gsjepa.model.window import Layout

SCALARS = 32

LASTING = {"shift": 1.0, "turn": 1.0, "wobble": 0.97, "strain": 0.9}
"""Each signal, and how much of its slowest mode outlives a step. A group may coast; a shape may not."""

GROUP_SIGNALS = ("shift", "turn")
GAUSSIAN_SIGNALS = ("wobble", "strain")


@dataclass(frozen=True)
class State:
    layout: Layout  # with any reserved slots after the Gaussians
    scene: Tensor  # (B, SCALARS)
    groups: Tensor  # (M, SCALARS)
    gaussians: Tensor  # (G, SCALARS)
    vectors: dict[str, Tensor]  # by signal, (M or G, C, D): the channels of `modes`
    orientations: Tensor  # (M, 3, 3) from the frame of wobbles and strains to the world's
    weights: Tensor  # (M, 1) each group's share in what moves
    radii: Tensor  # (M, 1)
    speeds: Tensor  # (M, 1) the pace of each group's scene, its own unit of length
