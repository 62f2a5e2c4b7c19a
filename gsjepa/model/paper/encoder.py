"""The causal motion-aware encoder (D.1.1)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from gsjepa.errors import InputError
from gsjepa.model.config import Config
from gsjepa.model.paper.features import PLACE_FEATURES, Features
from gsjepa.model.paper.layers import Block, mlp
from gsjepa.model.paper.state import Seating, State, ranks
from gsjepa.model.window import Layout, Window


class Encoder(nn.Module):
    extremes: Tensor  # (3,) the greatest `Features.magnitudes` of training, by which a scene is judged

    def __init__(self, config: Config) -> None:
        super().__init__()
        width, self.config = config.width, config
        self.geometry = mlp(PLACE_FEATURES + 7 + config.groups + 4 * config.appearance, width, width)
        self.motion = mlp(3 * config.context + 9, width, width)
        self.fuse = nn.Linear(2 * width, width)
        self.groups, self.scene = mlp(width, width, width), mlp(width, width, width)
        self.slots = nn.Parameter(torch.randn(config.slots, width) / 4) if config.slots else None
        self.block = Block(width)
        self.register_buffer("extremes", torch.ones(3))

    def forward(self, window: Window) -> State:
        seen = torch.cat([window.present > 0, window.looks[:, 1:].any(-1)], 1)
        features = Features.of(window.layout, window.means, window.axes, seen)
        if torch.is_grad_enabled():
            self.extremes = self.extremes.maximum((features.magnitudes() * window.present).amax(0))
        return self.encode(window.layout, features, window.looks[:, 0], window.present)

    def encode(self, layout: Layout, features: Features, looks: Tensor, present: Tensor) -> State:
        """The paper's constant 1 among the features is existence, here `present` (G, 1)."""
        config, codes = self.config, ranks(layout.scene)
        if (count := int(codes.max()) + 1) > config.groups:
            raise InputError(
                f"A scene has {count} motion groups, and this paper network has codes for {config.groups}; "
                "raise model.groups, or use the default architecture."
            )
        geometry = [
            features.places,
            features.shapes,
            present,
            one_hot(layout.to_gaussians(codes), config.groups),
        ]
        geometry += [looks] if config.appearance else []
        branches = self.geometry(torch.cat(geometry, 1)), self.motion(features.motion)
        gaussians = self.fuse(torch.cat(branches, 1))
        groups = self.groups(layout.pool_gaussians(gaussians, present))
        tokens, heard = [self.scene(layout.pool_groups(groups)), groups, gaussians], present[:, 0] > 0
        if self.slots is not None:
            tokens.append((groups[:, None] + self.slots).flatten(0, 1))
            layout, heard = (
                layout.with_slots(config.slots),
                torch.cat([heard, heard.new_ones(len(tokens[-1]))]),
            )
        seating = Seating.of(layout, heard)
        return self.block(seating.seated(torch.cat(tokens)), seating)
