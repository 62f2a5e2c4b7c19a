"""The selective decoder (eq. 28): it reads the change between two states as motion."""

import torch
from torch import Tensor, nn

from gsjepa.geometry.rotations import rotate
from gsjepa.model.config import Config
from gsjepa.model.decoding import Bank, Increment
from gsjepa.model.default import modes
from gsjepa.model.default.layers import Coefficients, soft_unit, zero_linear
from gsjepa.model.default.state import GROUP_SIGNALS, LASTING, SCALARS, State
from gsjepa.model.default.transition import HORIZON_FEATURES, horizon_features

_HIDDEN = 64
_MOST_STRAIN = 0.8


class Decoder(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.groups, self.gaussians = (nn.Linear(2 * SCALARS + HORIZON_FEATURES, _HIDDEN) for _ in range(2))
        self.readouts = nn.ModuleDict({name: Coefficients(_HIDDEN, modes.CHANNELS, 1.0) for name in LASTING})
        self.fate = zero_linear(_HIDDEN, 4) if config.existence else None

    def forward(self, start: State, end: State, source: Bank, steps: int) -> Increment:
        changes, hidden = self.changes(start, end, steps)
        residual, existence = changes["wobble"], None
        if self.fate is not None:
            fate = self.fate(hidden)
            existence, newborn = later_existence(source.existence, fate)
            residual = residual + newborn[:, None] * birthplaces(fate, start, source, changes["shift"])
        so_far = start.vectors["strain"][:, 0]
        strain = levelled(so_far + changes["strain"]) - levelled(so_far)
        return Increment(changes["turn"], changes["shift"], start.orientations, residual, strain, existence)

    def changes(self, start: State, end: State, steps: int) -> tuple[dict[str, Tensor], Tensor]:
        """Each signal's travel, linear in the tokens' vectors, and the Gaussians' hidden features."""
        horizon = horizon_features(steps, start.scene)
        hidden = [
            nn.functional.silu(layer(torch.cat([before, after, horizon.expand(len(before), -1)], -1)))
            for layer, before, after in (
                (self.groups, start.groups, end.groups),
                (self.gaussians, start.gaussians, end.gaussians),
            )
        ]
        changes = {}
        for name, readout in self.readouts.items():
            change = end.vectors[name] - start.vectors[name]
            changes[name] = change[:, 0] + (
                readout(hidden[name not in GROUP_SIGNALS])[..., None] * change
            ).sum(1)
        return changes, hidden[1]


def levelled(strain: Tensor) -> Tensor:
    """What is allowed of all the strain (G, 6) along a route.

    A large strain is more often a flat Gaussian's turn than its growth, and must not pile up step after step.
    """
    size = strain.square().sum(-1, keepdim=True) / _MOST_STRAIN**2
    return strain * (1 + size.square()).sqrt().rsqrt()


def later_existence(existence: Tensor, fate: Tensor) -> tuple[Tensor, Tensor]:
    """Existence at the end of an interval (G,), and the share of it that was born on the way (G,)."""
    born = (1 - existence) * (4 * fate[:, 1] - 4).sigmoid()
    later = existence * (4 * fate[:, 0] + 4).sigmoid() + born
    return later, born / (later + 1e-12)


def birthplaces(fate: Tensor, start: State, source: Bank, shift: Tensor) -> Tensor:
    """(G, 3) the residual that takes a slot to where it would be born: along its group's path."""
    spread = start.layout.to_gaussians
    heading = soft_unit(shift, 1e-3 * start.radii) * start.radii
    offset = fate[:, 2:3] * spread(heading) + fate[:, 3:4] * spread(shift)
    return rotate(spread(start.orientations).mT, offset + spread(source.centroids) - source.means)
