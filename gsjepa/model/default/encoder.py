"""From history to the predictive state: Gaussians pool into groups, groups into the scene, and back."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, pad

from gsjepa.model.config import Config
from gsjepa.model.default import modes, neighbours
from gsjepa.model.default.layers import Update, mlp, zero_linear
from gsjepa.model.default.paces import Paces
from gsjepa.model.default.signals import Reading, Signal
from gsjepa.model.default.state import GAUSSIAN_SIGNALS, GROUP_SIGNALS, LASTING, SCALARS, State
from gsjepa.model.window import Window

_ROUNDS = 2


class Encoder(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        wide, narrow = config.width, config.width // 2
        self.config = config
        self._signals = {
            name: Signal(config.context - 1, lasting, wide if name in GROUP_SIGNALS else narrow)
            for name, lasting in LASTING.items()
        }
        self.signals = nn.ModuleDict(self._signals)
        pair = 2 * self._signals["shift"].feature_count
        self.gaussian_in = nn.Linear(pair + 3, narrow)
        self.gaussian_up, self.gaussian_down = Update(narrow, 0, narrow), Update(narrow, narrow, narrow)
        self.group_in, self.group_up = nn.Linear(pair + 6 + narrow, wide), Update(wide, 0, wide)
        self.scene_up = mlp(wide, narrow, narrow)
        self.neighbours = nn.ModuleList(neighbours.Neighbours(wide) for _ in range(_ROUNDS))
        self.across = nn.ModuleList(Update(wide, neighbours.FEATURES + narrow, wide) for _ in range(_ROUNDS))
        self.group_deep, self.group_down = Update(wide, 0, wide), nn.Linear(wide, narrow)
        self.pulls = nn.ModuleDict(
            {name: _Pull(wide, _ROUNDS * neighbours.VECTORS[name]) for name in GROUP_SIGNALS}
        )
        self.tokens = nn.ModuleList(nn.Linear(width, SCALARS) for width in (narrow, wide, narrow))
        if config.appearance:
            self.looks_in, self.looks_up = zero_linear(config.context + 3, narrow), zero_linear(narrow, wide)
        if config.slots:
            self.slot_tokens = mlp(wide + narrow, wide, config.slots * SCALARS)

    def forward(self, window: Window, with_filters: bool = False) -> State:
        """With filters, a Gaussian's vectors have S more entries, the weights of its S steps in them."""
        layout, paces = window.layout, Paces.of(window)
        readings = {
            name: signal.read(paces.steps[name], paces.lengths[name], paces.floors[name])
            for name, signal in self._signals.items()
        }
        gaussians, groups = self._upwards(window, paces, readings)
        scene, groups, borrowed = self._across(window, paces, groups)
        gaussians = self.gaussian_down(gaussians, layout.to_gaussians(self.group_down(groups)))

        vectors = {}
        for name, steps, unit in (("shift", window.shifts, paces.scale), ("turn", window.turns, 1)):
            filters, doubt = self._signals[name].filter(groups, readings[name])
            own, around = doubt * paces.speeds[name], paces.stirring * paces.scene_speeds[name]
            vectors[name] = filters @ steps + self.pulls[name](
                groups, borrowed[name], own * unit, around * unit
            )
        for name, steps in (("wobble", window.wobbles), ("strain", window.strains)):
            filters, _ = self._signals[name].filter(gaussians, readings[name])
            vectors[name] = torch.cat([filters @ steps, filters], -1) if with_filters else filters @ steps

        hidden = zip(self.tokens, (scene, groups, gaussians), strict=True)
        tokens = [layer_norm(project(features), (SCALARS,)) for project, features in hidden]
        state = State(
            layout=layout,
            scene=tokens[0],
            groups=tokens[1],
            gaussians=tokens[2],
            vectors=vectors,
            orientations=window.orientations,
            weights=paces.weights,
            radii=window.radii,
            speeds=paces.scene_speeds["shift"] * paces.scale,
        )
        return self._with_slots(state, groups, gaussians) if self.config.slots else state

    def _upwards(self, window: Window, paces: Paces, readings: dict[str, Reading]) -> tuple[Tensor, Tensor]:
        layout = window.layout
        features = [*(readings[name].features for name in GAUSSIAN_SIGNALS), paces.gaussian_features]
        gaussians = self.gaussian_in(torch.cat(features, -1))
        if self.config.appearance:
            opacities_and_colour = torch.cat([window.looks[..., 0], window.looks[:, 0, 1:]], -1)
            gaussians = gaussians + self.looks_in(4 * opacities_and_colour - 2)
        gaussians = self.gaussian_up(gaussians)
        # A still group reads the same whether or not its Gaussians were given tokens.
        members = layout.pool_gaussians(gaussians, window.present) * paces.stirring
        features = [*(readings[name].features for name in GROUP_SIGNALS), paces.group_features, members]
        groups = self.group_in(torch.cat(features, -1))
        if self.config.appearance:
            groups = groups + self.looks_up(layout.pool_gaussians(gaussians, window.present))
        return gaussians, self.group_up(groups)

    def _across(
        self, window: Window, paces: Paces, groups: Tensor
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """The scene's features, the groups' once they have heard each other, and the vectors fetched."""
        layout = window.layout
        scene = self.scene_up(layout.pool_groups(groups, paces.weights))
        motion = [paces.rate_and_change(name) for name in GROUP_SIGNALS]
        scenes = layout.scene if layout.scenes > 1 else None
        fetched = []
        for attend, update in zip(self.neighbours, self.across, strict=True):
            heard, vectors = attend(groups, paces.places, *motion, paces.weights, scenes)
            groups = update(groups, heard, layout.to_groups(scene))
            fetched.append(vectors)
        borrowed = {name: torch.cat([vectors[name] for vectors in fetched], 1) for name in GROUP_SIGNALS}
        return scene, self.group_deep(groups), borrowed

    def _with_slots(self, state: State, groups: Tensor, gaussians: Tensor) -> State:
        # The sign of a coming birth may be one Gaussian among many, which a mean would drown.
        index = state.layout.group[:, None].expand_as(gaussians)
        strongest = gaussians.new_zeros(len(groups), gaussians.shape[1]).scatter_reduce(
            0, index, gaussians, "amax"
        )
        slots = layer_norm(self.slot_tokens(torch.cat([groups, strongest], -1)).view(-1, SCALARS), (SCALARS,))
        at_rest = {name: pad(state.vectors[name], (0, 0, 0, 0, 0, len(slots))) for name in GAUSSIAN_SIGNALS}
        return replace(
            state,
            layout=state.layout.with_slots(self.config.slots),
            gaussians=torch.cat([state.gaussians, slots]),
            vectors=state.vectors | at_rest,
        )


class _Pull(nn.Module):
    """What a group's own history cannot tell: a planted foot is about to follow its body."""

    def __init__(self, width: int, vectors: int) -> None:
        super().__init__()
        self.linear = zero_linear(width, 1 + modes.SLOW_CHANNELS * vectors)

    def forward(self, hidden: Tensor, vectors: Tensor, own: Tensor, around: Tensor) -> Tensor:
        """Channels (M, C, 3) from unit vectors (M, V, 3), sized by the group's doubt or its scene's speed."""
        outputs = self.linear(hidden)
        size = own / 2 + around * (2 * outputs[:, :1] - 3).sigmoid()
        pull = outputs[:, 1:].unflatten(-1, (modes.SLOW_CHANNELS, -1)) @ vectors * size[..., None]
        return pad(pull, (0, 0, modes.FIRST_SLOW, modes.CHANNELS - modes.FIRST_SLOW - modes.SLOW_CHANNELS))
