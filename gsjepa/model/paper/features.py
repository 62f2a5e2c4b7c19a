"""The primitive features of D.1.1, in the fixed units of the paper's generator."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from gsjepa.geometry.spd import log_cholesky
from gsjepa.model.window import Layout

POSITION, REACH, VELOCITY, ACCELERATION, RESHAPING = 1.5, 0.20, 0.05, 0.01, 0.05
"""s_p, s_r, s_v, s_a and s_Sigma."""

PLACE_FEATURES = 6

_USUAL_SCALE, _LOG_SCALE_SPREAD, _SHEAR_SPREAD = 0.07, 0.5, 0.05


@dataclass(frozen=True)
class Features:
    places: Tensor  # (G, PLACE_FEATURES)
    shapes: Tensor  # (G, 6) NormCov
    motion: Tensor  # (G, 3 L + 9): the trail of earlier centres, velocity, acceleration, and change of shape

    @classmethod
    def of(cls, layout: Layout, means: Tensor, axes: Tensor, seen: Tensor) -> "Features":
        """From centres (G, L, 3) and axes (G, L, 3, 3), newest first.

        In a frame where a Gaussian is not `seen` (G, L), it is taken to be as in the next.
        """
        if not seen.all():
            rows = torch.arange(len(seen), device=seen.device)[:, None]
            frames = (seen * torch.arange(seen.shape[1], device=seen.device)).cummax(1).values
            means, axes = means[rows, frames], axes[rows, frames]
        now, trail = means[:, 0], means[:, 1:] - means[:, :1]
        shape, last_shape = log_cholesky(axes[:, :2] @ axes[:, :2].mT).unbind(1)
        motion = [
            trail.flatten(1) / REACH,
            -trail[:, 0] / VELOCITY,
            (trail[:, 1] - 2 * trail[:, 0]) / ACCELERATION,
            (shape - last_shape) / RESHAPING,
        ]
        shapes = [(shape[:, :3] - math.log(_USUAL_SCALE)) / _LOG_SCALE_SPREAD, shape[:, 3:] / _SHEAR_SPREAD]
        return cls(places(layout, now, seen[:, :1].float()), torch.cat(shapes, 1), torch.cat(motion, 1))

    def magnitudes(self) -> Tensor:
        """(G, 3): how far each Gaussian is from the origin, from the usual size, and from rest."""
        parts = self.places[:, :3], self.shapes[:, :3], self.motion[:, -12:-9]
        return torch.stack(parts, 1).abs().amax(-1)


def places(layout: Layout, means: Tensor, weights: Tensor) -> Tensor:
    """(G, PLACE_FEATURES): each centre in the world, and within its group."""
    centres = layout.to_gaussians(layout.pool_gaussians(means, weights))
    return torch.cat([means / POSITION, (means - centres) / REACH], 1)
