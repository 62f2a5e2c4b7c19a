"""Small building blocks."""

import torch
from torch import Tensor, nn


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def zero_linear(inputs: int, outputs: int) -> nn.Linear:
    """A layer that starts with no opinion."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Update(nn.Module):
    """A residual block over a token and whatever it is told."""

    def __init__(self, width: int, told: int, hidden: int) -> None:
        super().__init__()
        self.change = mlp(width + told, hidden, width)
        self.norm = nn.LayerNorm(width, elementwise_affine=False)

    def forward(self, token: Tensor, *told: Tensor) -> Tensor:
        return self.norm(token + self.change(torch.cat([token, *told], -1)))


class Coefficients(nn.Module):
    """Bounded numbers with one learned gain, so that a token can ask for very small ones precisely."""

    def __init__(self, inputs: int, count: int, limit: float) -> None:
        super().__init__()
        self.linear = zero_linear(inputs, count + 1)
        self.limit = limit

    def forward(self, hidden: Tensor) -> Tensor:
        outputs = self.linear(hidden)
        return outputs[:, 1:].tanh() * (self.limit * (outputs[:, :1] - 3).sigmoid())


def log_ratio(a: Tensor, b: Tensor | float) -> Tensor:
    """Of two sizes, brought to about -2..2 and flat beyond three decades either way."""
    return ((a + 1e-3 * b + 1e-30) / (b + 1e-3 * a + 1e-30)).log() / 3


def soft_unit(vectors: Tensor, floor: Tensor | float) -> Tensor:
    """Of length 1 where well above `floor`, and fading to nothing below it."""
    return vectors * (vectors.square().sum(-1, keepdim=True) + floor**2 + 1e-20).rsqrt()
