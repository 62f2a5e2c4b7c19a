"""The Transformer block of Table 6, and the small networks around it."""

import math

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from gsjepa.model.paper.state import Seating, State

HEADS = 4

_LONGEST_TRAINED = 8


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """The paper names no activation. ReLU is the default of torch's own Transformer layer."""
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class Block(nn.Module):
    """Pre-norm attention and feed-forward with no dropout, then a norm, so that states keep one scale."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor, seating: Seating) -> State:
        query, key, value = (
            part.transpose(1, 2) for part in self.project(tokens).unflatten(-1, (3, HEADS, -1)).unbind(2)
        )
        attended = scaled_dot_product_attention(query, key, value, seating.heard)
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        return State(self.norm(tokens + self.feed(tokens)), seating)


class Horizon(nn.Module):
    """A smooth function of the horizon, so that lengths between the trained ones mean something."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.embed = mlp(2, size, size)

    def forward(self, steps: int, like: Tensor) -> Tensor:
        """(1, size)."""
        return self.embed(like.new_tensor([[steps / _LONGEST_TRAINED, math.log(steps, _LONGEST_TRAINED)]]))
