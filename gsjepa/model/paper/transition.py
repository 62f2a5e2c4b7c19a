"""The horizon-conditioned transition (eq. 12): every token hears the interval, then one Transformer block."""

import math

import torch
from torch import Tensor, nn

from gsjepa.model.config import Config
from gsjepa.model.network import Interval
from gsjepa.model.paper.layers import Block, Horizon
from gsjepa.model.paper.state import State

_CLOCK_OCTAVES = 6


class Transition(nn.Module):
    action_scale: Tensor  # (A,) the usual size of each number in an action
    span: Tensor  # (2,) the first and last times of the training data

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.horizon, self.block = Horizon(config.width), Block(config.width)
        self.actions = (
            nn.GRU(config.action_size, config.width, batch_first=True) if config.action_size else None
        )
        self.clock = nn.Linear(2 * _CLOCK_OCTAVES, config.width) if config.absolute_time else None
        self.register_buffer("action_scale", torch.ones(config.action_size) if config.action_size else None)
        self.register_buffer("span", torch.tensor([0.0, 1.0]) if config.absolute_time else None)

    def forward(self, state: State, interval: Interval) -> State:
        condition = self.horizon(interval.steps, state.tokens)
        if self.actions is not None:
            idle = condition.new_zeros(1, interval.steps, len(self.action_scale))
            actions = idle if interval.actions is None else interval.actions
            condition = condition + self.actions(actions / self.action_scale)[1][0]
        if self.clock is not None:
            share = (interval.start - self.span[0]) / (self.span[1] - self.span[0])
            phases = math.pi * share[:, None] * 2 ** torch.arange(_CLOCK_OCTAVES, device=share.device)
            condition = condition + self.clock(torch.cat([phases.sin(), phases.cos()], 1))
        return self.block(state.tokens + condition[:, None], state.seating)
