"""How fast each part of a window moves, against its group and its scene. This frees the model of units."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gsjepa.model.default.layers import log_ratio
from gsjepa.model.default.signals import speed
from gsjepa.model.window import Layout, Window

# Below this share of the scene's pace, and this many radians a step, motion is rounding error.
_LEAST_SHARE = 2e-4
_LEAST_ANGLE = 2e-6
_LEAST_STRAIN = 2e-5
# Beyond this a group's fit is as good as exact, and the count says nothing more.
_MANY_GAUSSIANS = 48


@dataclass(frozen=True)
class Paces:
    """Lengths here are in units of `scale`, so that no unit of the scene's can overflow a square."""

    scale: Tensor  # (M, 1) some length of the group's scene
    steps: dict[str, Tensor]  # by signal, (M or G, S, D)
    lengths: dict[str, Tensor]  # by signal, (M or G,) known steps
    speeds: dict[str, Tensor]  # by signal, (M or G, 1)
    floors: dict[str, Tensor]  # by signal, (M or G, 1) the speed of rounding error
    scene_speeds: dict[str, Tensor]  # for shift and turn, (M, 1) what is usual in the group's scene
    weights: Tensor  # (M, 1) each group's share in what moves
    stirring: Tensor  # (M, 1) 1 for a group that moves, falling to 0 for a still one
    places: Tensor  # (M, 3) centroids about the middle of what moves, in units of its spread
    group_features: Tensor  # (M, 6)
    gaussian_features: Tensor  # (G, 3)

    @classmethod
    def of(cls, window: Window) -> "Paces":
        layout = window.layout
        scale = _scene_sums(layout, window.radii + window.shifts.abs().amax((1, 2))[:, None])
        scale = scale.where(scale > 0, 1)
        steps = {
            "shift": window.shifts / scale[..., None],
            "turn": window.turns,
            "wobble": window.wobbles / layout.to_gaussians(scale)[..., None],
            "strain": window.strains,
        }
        known = layout.to_groups(window.lengths)
        lengths = dict(zip(steps, (known, known, *[layout.to_gaussians(known)] * 2), strict=True))
        speeds = {name: speed(steps[name], lengths[name]) for name in steps}
        shift, turn, wobble, strain = speeds.values()

        radii = window.radii / scale
        parts = shift, turn * radii, layout.pool_gaussians(wobble.square(), window.present).sqrt()
        pace = torch.cat(parts, -1).norm(dim=-1, keepdim=True)
        weights = pace * window.sizes.sqrt()
        weights = weights / (_scene_sums(layout, weights) + 1e-20)

        def usual(values: Tensor) -> Tensor:
            return _scene_sums(layout, values * weights)

        unit = usual(pace) + 1e-12
        floor = _LEAST_SHARE * unit
        noticeable = pace + 30 * floor
        places = window.centroids / scale - usual(window.centroids / scale)
        spread = usual(places.square().sum(-1, keepdim=True) + radii.square()).sqrt() + unit
        group_features = [
            *(log_ratio(part, noticeable) for part in parts),
            log_ratio(pace, unit),
            log_ratio(turn, 0.05),
            window.sizes.clamp(1, _MANY_GAUSSIANS).log() - 2,
        ]
        gaussian_features = [
            log_ratio(wobble, layout.to_gaussians(noticeable)),
            log_ratio(strain, 0.1),
            log_ratio(strain + 1e-3, layout.to_gaussians(turn) + 1e-3),
        ]
        floors = {
            "shift": floor,
            "turn": _LEAST_ANGLE + floor / (radii + unit),
            "wobble": layout.to_gaussians(floor),
            "strain": torch.full_like(strain, _LEAST_STRAIN),
        }
        return cls(
            scale=scale,
            steps=steps,
            lengths=lengths,
            speeds=speeds,
            floors=floors,
            scene_speeds={"shift": unit, "turn": usual(turn) + 1e-3},
            weights=weights,
            stirring=pace / noticeable,
            places=(places / spread).clamp(-100, 100),
            group_features=torch.cat(group_features, -1),
            gaussian_features=torch.cat(gaussian_features, -1),
        )

    def rate_and_change(self, signal: str) -> Tensor:
        """(M, 2, 3) the mean of a group's last two steps, and how that is changing, in its scene's units."""
        steps, lengths = self.steps[signal], self.lengths[signal]
        lags = torch.arange(4, device=steps.device).minimum(lengths[:, None] - 1)
        recent, earlier = steps.take_along_dim(lags[..., None], 1).unflatten(1, (2, 2)).mean(2).unbind(1)
        return torch.stack([recent, 2 * (recent - earlier)], 1) / self.scene_speeds[signal][..., None]


def _scene_sums(layout: Layout, values: Tensor) -> Tensor:
    """(M, D) for each group, the sum over its scene."""
    return layout.to_groups(
        values.new_zeros(layout.scenes, values.shape[1]).index_add(0, layout.scene, values)
    )
