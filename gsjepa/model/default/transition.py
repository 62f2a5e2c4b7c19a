"""The transition (eq. 12): a linear flow of each token's vectors, steered by its scalars."""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from gsjepa.geometry.rotations import rotvec_to_matrix
from gsjepa.model.config import Config
from gsjepa.model.default import modes
from gsjepa.model.default.layers import Coefficients, Update, zero_linear
from gsjepa.model.default.state import GROUP_SIGNALS, LASTING, SCALARS, State
from gsjepa.model.network import Interval

HORIZON_FEATURES = 5

_CONDITION = 16
_CLOCK_OCTAVES = 6
_PUSHES = 3


def horizon_features(steps: int, like: Tensor) -> Tensor:
    """(1, HORIZON_FEATURES). They level off, so a step far longer than any in training is nothing new."""
    return like.new_tensor(
        [[4 * math.exp(-steps / length) - 2 for length in (0.7, 1.5, 3, 6)] + [2 * min(steps, 12) / 8 - 1]]
    )


class Transition(nn.Module):
    flows: Tensor
    above_diagonal: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.register_buffer(
            "flows", torch.stack([torch.tensor(modes.one_step(x)).float() for x in LASTING.values()])
        )
        self.register_buffer(
            "above_diagonal", torch.ones(modes.CHANNELS, modes.CHANNELS).triu(1), persistent=False
        )
        self.horizon = nn.Linear(HORIZON_FEATURES, _CONDITION)
        self.scene = Update(SCALARS, SCALARS + _CONDITION, 2 * SCALARS)
        self.groups = Update(SCALARS, 2 * SCALARS + _CONDITION, 3 * SCALARS)
        self.gaussians = Update(SCALARS, SCALARS + _CONDITION, 2 * SCALARS)
        self.steer = nn.ModuleDict(
            {name: Coefficients(2 * SCALARS, 2 * modes.CHANNELS, 0.5) for name in LASTING}
        )
        self.clock = _Clock() if config.absolute_time else None
        self.actuator = _Actuator(config.action_size) if config.action_size else None

    def forward(self, state: State, interval: Interval) -> State:
        layout = state.layout
        condition = self.horizon(horizon_features(interval.steps, state.scene)).expand(layout.scenes, -1)
        if self.clock is not None:
            condition = condition + self.clock(interval.start)
        if self.actuator is not None and interval.actions is not None:
            condition = condition + self.actuator.summary(interval.actions)
        scene = self.scene(state.scene, layout.pool_groups(state.groups, state.weights), condition)
        condition = layout.to_groups(condition)
        groups = self.groups(
            state.groups, layout.to_groups(scene), layout.pool_gaussians(state.gaussians), condition
        )
        gaussians = self.gaussians(state.gaussians, *map(layout.to_gaussians, (groups, condition)))

        both_ends = torch.cat([state.groups, groups], -1), torch.cat([state.gaussians, gaussians], -1)
        vectors = {}
        for name, flow in zip(LASTING, torch.linalg.matrix_power(self.flows, interval.steps), strict=True):
            written, read = self.steer[name](both_ends[name not in GROUP_SIGNALS]).chunk(2, -1)
            steering = written[:, :, None] * (1 + 10 * read[:, None, :]) * self.above_diagonal
            vectors[name] = (flow + steering) @ state.vectors[name]
        if self.actuator is not None and interval.actions is not None:
            pushes = self.actuator(layout.to_groups(interval.actions), state.groups, self.flows[0])
            vectors |= {name: vectors[name] + push for name, push in zip(GROUP_SIGNALS, pushes, strict=True)}
        orientations = (
            rotvec_to_matrix(vectors["turn"][:, 0] - state.vectors["turn"][:, 0]) @ state.orientations
        )
        return replace(
            state, scene=scene, groups=groups, gaussians=gaussians, vectors=vectors, orientations=orientations
        )


class _Clock(nn.Module):
    """Absolute time, as sines from the length of the training data down to a 32nd of it."""

    span: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("span", torch.tensor([0.0, 1.0]))
        self.embed = zero_linear(2 * _CLOCK_OCTAVES, _CONDITION)

    def forward(self, start: Tensor) -> Tensor:
        share = ((start - self.span[0]) / (self.span[1] - self.span[0])).to(self.span.dtype)
        phases = math.pi * share[:, None] * 2 ** torch.arange(_CLOCK_OCTAVES, device=share.device)
        return self.embed(torch.cat([phases.sin(), phases.cos()], -1))


class _Actuator(nn.Module):
    """Actions as pushes on groups. Like the actions, they are in the training data's units and axes."""

    scale: Tensor
    speed: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("scale", torch.ones(size))
        self.register_buffer("speed", torch.tensor(1.0))
        self.reader = nn.GRU(size, _CONDITION, batch_first=True)
        self.told = zero_linear(_CONDITION, _CONDITION)
        self.pushes = nn.Linear(size, len(GROUP_SIGNALS) * _PUSHES * 3, bias=False)
        self.response = zero_linear(SCALARS, len(GROUP_SIGNALS) * modes.CHANNELS * _PUSHES)

    def summary(self, actions: Tensor) -> Tensor:
        return self.told(self.reader(actions / self.scale)[1][0])

    def forward(self, actions: Tensor, groups: Tensor, flow: Tensor) -> tuple[Tensor, Tensor]:
        """What (M, steps, A) actions add to the channels of shift and turn by the end of the interval."""
        response = self.response(groups).view(len(groups), len(GROUP_SIGNALS), modes.CHANNELS, _PUSHES)
        total = groups.new_zeros(len(groups), len(GROUP_SIGNALS), modes.CHANNELS, 3)
        for push in (
            self.pushes(actions / self.scale).unflatten(-1, (len(GROUP_SIGNALS), _PUSHES, 3)).unbind(1)
        ):
            total = flow @ (total + response @ push / 4)
        return self.speed * total[:, 0], 0.05 * total[:, 1]
