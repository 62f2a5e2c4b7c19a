"""The selective decoder (eq. 28). As eq. 31 has it, groups turn about the origin."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from gsjepa.forecast import Latent
from gsjepa.geometry.rotations import rotate, rotvec_to_matrix
from gsjepa.model.config import Config
from gsjepa.model.decoding import Bank, Increment
from gsjepa.model.paper.features import PLACE_FEATURES, POSITION, REACH, RESHAPING, VELOCITY, places
from gsjepa.model.paper.layers import Horizon

_HORIZON_EMBEDDING = 16
# The logit by which an untrained existence head expects nothing to change.
_PERSISTENCE = 4.0


class Decoder(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.sizes = [3, 3 if config.diagonal_strain else 6, int(config.existence)]
        self.horizon = Horizon(_HORIZON_EMBEDDING)
        self.groups = _Head(config.width, 3, 6)
        self.gaussians = _Head(config.width, PLACE_FEATURES, sum(self.sizes))

    def forward(self, start: Latent, end: Latent, source: Bank, steps: int) -> Increment:
        layout, weights, horizon = source.layout, source.existence[:, None], self.horizon(steps, source.means)
        centres = layout.pool_gaussians(source.means, weights) / POSITION
        turn, slide = (REACH * self.groups(start.groups, end.groups, centres, horizon)).chunk(2, 1)
        own = self.gaussians(start.gaussians, end.gaussians, places(layout, source.means, weights), horizon)
        residual, strain, fate = own.split(self.sizes, 1)
        # An `Increment` turns each group about its centroid, after adding the residuals.
        rotation = rotvec_to_matrix(turn)
        return Increment(
            turn=turn,
            shift=rotate(rotation, source.centroids) + slide - source.centroids,
            basis=torch.eye(3, device=turn.device).expand(len(turn), 3, 3),
            residual=rotate(layout.to_gaussians(rotation).mT, VELOCITY * residual),
            strain=pad(RESHAPING * strain, (0, 6 - strain.shape[1])),
            existence=(fate + _PERSISTENCE * (2 * weights - 1)).sigmoid()[:, 0] if fate.shape[1] else None,
        )


class _Head(nn.Module):
    """A hidden layer over a token at both ends, its source geometry and the horizon. It starts at zero."""

    def __init__(self, width: int, geometry: int, outputs: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * width + geometry + _HORIZON_EMBEDDING, 2 * width)
        self.output = nn.Linear(2 * width, outputs)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, before: Tensor, after: Tensor, geometry: Tensor, horizon: Tensor) -> Tensor:
        inputs = torch.cat([before, after, geometry, horizon.expand(len(before), -1)], 1)
        return self.output(self.hidden(inputs).relu_())
