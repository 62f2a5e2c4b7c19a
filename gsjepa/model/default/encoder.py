"""From history to the predictive state: Gaussians pool into groups, groups into the scene, and back."""

import torch
from torch import Tensor, nn

from gsjepa.model.config import Config
from gsjepa.model.default import modes, neighbours
from gsjepa.model.default.layers import Update, log_ratio, mlp, zero_linear
from gsjepa.model.default.signals import Signal, speed
from gsjepa.model.default.state import GROUP_SIGNALS, LASTING, SCALARS, State
from gsjepa.model.window import Layout, Window

# Below this share of the scene's speed, and this many radians or log-scales a step, motion is rounding error.
_LEAST_SHARE = 2e-4
_LEAST_ANGLE = 2e-6
# Beyond this a group's fit is as good as exact, and the count says nothing more.
_MANY_GAUSSIANS = 48
_SLOW = modes.SLOW_CHANNELS.stop - modes.SLOW_CHANNELS.start


class Encoder(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        wide, narrow = config.width, config.width // 2
        self.config = config
        self.signals = nn.ModuleDict(
            {
                name: Signal(config.context - 1, lasting, wide if name in GROUP_SIGNALS else narrow)
                for name, lasting in LASTING.items()
            }
        )
        pair = 2 * self.signal("shift").feature_count
        self.gaussian_in = nn.Linear(pair + 3, narrow)
        self.gaussian_up, self.gaussian_down = Update(narrow, 0, narrow), Update(narrow, narrow, narrow)
        self.group_in = nn.Linear(pair + 6 + narrow, wide)
        self.group_up = Update(wide, 0, wide)
        self.neighbours = neighbours.Neighbours(wide)
        self.group_across, self.group_deep = (
            Update(wide, neighbours.FEATURES + narrow, wide),
            Update(wide, 0, wide),
        )
        self.scene_up = mlp(wide, narrow, narrow)
        self.group_to_gaussian = nn.Linear(wide, narrow)
        self.borrow = nn.ModuleDict(
            {
                "shift": zero_linear(wide, _SLOW * neighbours.POLAR_VECTORS),
                "turn": zero_linear(wide, _SLOW * neighbours.AXIAL_VECTORS),
            }
        )
        self.tokens = nn.ModuleList(nn.Linear(width, SCALARS) for width in (narrow, wide, narrow))
        if config.appearance:
            self.looks_in = zero_linear(config.context + 3, narrow)
            self.looks_up = zero_linear(narrow, wide)
        if config.slots:
            self.slot_tokens = nn.Linear(wide, config.slots * SCALARS)

    def signal(self, name: str) -> Signal:
        signal = self.signals[name]
        assert isinstance(signal, Signal)
        return signal

    def forward(self, window: Window, with_filters: bool = False) -> State:
        """With filters, a Gaussian's vectors have S more entries, the weights of its S steps in them."""
        layout = window.layout
        group_lengths = layout.to_groups(window.lengths)
        lengths = layout.to_gaussians(group_lengths)
        # Everything below is relative to a rough scale first, so that no unit can overflow a square.
        rough = _rough_scale(window)
        shifts, radii = window.shifts / rough[..., None], window.radii / rough
        wobbles = window.wobbles / layout.to_gaussians(rough)[..., None]

        shift, turn = speed(shifts, group_lengths), speed(window.turns, group_lengths)
        wobble, strain = speed(wobbles, lengths), speed(window.strains, lengths)
        swing, quiver = turn * radii, layout.pool_gaussians(wobble.square(), window.present).sqrt()
        pace = (shift.square() + swing.square() + quiver.square()).sqrt()
        weights = pace * window.sizes.sqrt()
        weights = weights / (layout.to_groups(_scene_sums(layout, weights)) + 1e-20)
        scene_pace = layout.pool_groups(pace, weights)
        unit = layout.to_groups(scene_pace) + 1e-12
        floor = _LEAST_SHARE * unit

        readings = {
            "shift": self.signal("shift").read(shifts, group_lengths, floor),
            "turn": self.signal("turn").read(
                window.turns, group_lengths, _LEAST_ANGLE + floor / (radii + unit)
            ),
            "wobble": self.signal("wobble").read(wobbles, lengths, layout.to_gaussians(floor)),
            "strain": self.signal("strain").read(
                window.strains, lengths, torch.full_like(strain, 10 * _LEAST_ANGLE)
            ),
        }
        own_sizes = [
            log_ratio(wobble, layout.to_gaussians(pace + 30 * floor)),
            log_ratio(strain, 0.1),
            log_ratio(strain + 1e-3, layout.to_gaussians(turn) + 1e-3),
        ]
        gaussians = self.gaussian_in(
            torch.cat([readings["wobble"].features, readings["strain"].features, *own_sizes], -1)
        )
        if self.config.appearance:
            gaussians = gaussians + self.looks_in(
                4 * torch.cat([window.looks[..., 0], window.looks[:, 0, 1:]], -1) - 2
            )
        gaussians = self.gaussian_up(gaussians)

        group_sizes = [
            *(log_ratio(part, pace + 30 * floor) for part in (shift, swing, quiver)),
            log_ratio(pace, unit),
            log_ratio(turn, 0.05),
            window.sizes.clamp(1, _MANY_GAUSSIANS).log() - 2,
        ]
        stirring = window.present * layout.to_gaussians(pace / (pace + 30 * floor))
        members = layout.pool_gaussians(gaussians, stirring)
        groups = self.group_in(
            torch.cat([readings["shift"].features, readings["turn"].features, *group_sizes, members], -1)
        )
        if self.config.appearance:
            groups = groups + self.looks_up(layout.pool_gaussians(gaussians, window.present))
        groups = self.group_up(groups)

        scene = self.scene_up(layout.pool_groups(groups, weights))
        place = window.centroids / rough
        place = place - layout.to_groups(layout.pool_groups(place, weights) * (1 + 1e-3))
        spread = layout.pool_groups(place.square().sum(-1, keepdim=True) + radii.square(), weights).sqrt()
        scene_turn = layout.to_groups(layout.pool_groups(turn, weights)) + 0.01
        heard, *borrowed = self.neighbours(
            groups,
            (place / (layout.to_groups(spread) + unit)).clamp(-100, 100),
            _rate_and_change(shifts, group_lengths) / unit[..., None],
            _rate_and_change(window.turns, group_lengths) / scene_turn[..., None],
            weights,
            layout.scene if layout.scenes > 1 else None,
        )
        groups = self.group_deep(self.group_across(groups, heard, layout.to_groups(scene)))
        gaussians = self.gaussian_down(gaussians, layout.to_gaussians(self.group_to_gaussian(groups)))

        vectors = {}
        for name, steps, size, others in zip(
            GROUP_SIGNALS, (window.shifts, window.turns), (shift * rough, turn), borrowed, strict=True
        ):
            filters, doubt = self.signal(name).filter(groups, readings[name])
            pull = (
                self.borrow[name](groups).unflatten(-1, (_SLOW, -1)) @ others * (doubt * size / 2)[..., None]
            )
            around = (0, 0, modes.SLOW_CHANNELS.start, modes.CHANNELS - modes.SLOW_CHANNELS.stop)
            vectors[name] = filters @ steps + nn.functional.pad(pull, around)
        for name, steps in (("wobble", window.wobbles), ("strain", window.strains)):
            filters, _ = self.signal(name).filter(gaussians, readings[name])
            vectors[name] = torch.cat([filters @ steps, filters], -1) if with_filters else filters @ steps

        tokens = [
            project(hidden) for project, hidden in zip(self.tokens, (scene, groups, gaussians), strict=True)
        ]
        if self.config.slots:
            layout = layout.with_slots(self.config.slots)
            tokens[2] = torch.cat([tokens[2], self.slot_tokens(groups).view(-1, SCALARS)])
            for name in ("wobble", "strain"):
                vectors[name] = nn.functional.pad(
                    vectors[name], (0, 0, 0, 0, 0, len(tokens[2]) - len(gaussians))
                )
        scene, groups, gaussians = (nn.functional.layer_norm(token, (SCALARS,)) for token in tokens)
        scene_speed = layout.pool_groups(pace * rough, weights)
        return State(
            layout, scene, groups, gaussians, vectors, window.orientations, weights, window.radii, scene_speed
        )


def _scene_sums(layout: Layout, values: Tensor) -> Tensor:
    return values.new_zeros(layout.scenes, values.shape[1]).index_add(0, layout.scene, values)


def _rough_scale(window: Window) -> Tensor:
    """(M, 1) some length of each group's scene."""
    sums = _scene_sums(window.layout, window.radii + window.shifts.abs().amax((1, 2))[:, None])
    return window.layout.to_groups(sums.where(sums > 0, 1))


def _rate_and_change(steps: Tensor, lengths: Tensor) -> Tensor:
    """The mean of the last two steps, and its change over two steps. (n, S, 3) -> (n, 2, 3)."""
    lags = torch.arange(4, device=steps.device).minimum(lengths[:, None] - 1)
    recent, earlier = steps.take_along_dim(lags[..., None], 1).unflatten(1, (2, 2)).mean(2).unbind(1)
    return torch.stack([recent, 2 * (recent - earlier)], 1)
