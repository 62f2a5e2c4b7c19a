"""Hierarchical latent states (eq. 9) and the distances between their tokens (eq. 15)."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, smooth_l1_loss


@dataclass(frozen=True)
class Latent:
    scene: Tensor  # (1, D), or one row a scene in a training batch
    groups: Tensor | None = None  # (M, D), by sorted group label
    gaussians: Tensor | None = None  # (K, D)
    tokens: Tensor | None = None  # (N,) the token that stands for each row, where K is not N

    def levels(self) -> dict[str, Tensor]:
        """The tokens of each level that is present."""
        levels = {"scene": self.scene, "groups": self.groups, "gaussians": self.gaussians}
        return {level: torch.atleast_2d(tokens) for level, tokens in levels.items() if tokens is not None}


def token_distance(level: str, a: Tensor, b: Tensor) -> Tensor:
    """Huber between Gaussian tokens, cosine between the others. (K, D), (K, D) -> (K,)."""
    if level == "gaussians":
        return smooth_l1_loss(a, b, reduction="none").mean(-1)
    return 1 - cosine_similarity(a, b, dim=-1)
