"""What an encoder sees: the last L frames of B scenes, with their M groups and G Gaussians packed in rows."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Layout:
    """Who belongs to whom."""

    group: Tensor  # (G,) each Gaussian's group
    scene: Tensor  # (M,) each group's scene
    scenes: int

    def pool_gaussians(self, values: Tensor, weights: Tensor | None = None) -> Tensor:
        """The weighted mean in each group. (G, D), (G, 1) -> (M, D)."""
        return _pool(values, weights, self.group, len(self.scene))

    def pool_groups(self, values: Tensor, weights: Tensor | None = None) -> Tensor:
        """The weighted mean in each scene. (M, D), (M, 1) -> (B, D)."""
        return _pool(values, weights, self.scene, self.scenes)

    def to_gaussians(self, values: Tensor) -> Tensor:
        """(M, ...) -> (G, ...)."""
        return values.index_select(0, self.group)

    def to_groups(self, values: Tensor) -> Tensor:
        """(B, ...) -> (M, ...)."""
        return values.index_select(0, self.scene)

    def with_slots(self, slots: int) -> "Layout":
        """After the Gaussians come the first group's reserved slots, then the second's, and so on."""
        owners = torch.arange(len(self.scene), device=self.scene.device).repeat_interleave(slots)
        return Layout(torch.cat([self.group, owners]), self.scene, self.scenes)


@dataclass(frozen=True)
class Window:
    """Time runs backwards: entry 0 is the newest frame, or the step that led to it.

    Steps beyond a scene's length, or before a Gaussian's birth, are zero. `kinematics` defines them.
    """

    layout: Layout
    lengths: Tensor  # (B,) steps that are known, 1 to L - 1
    means: Tensor  # (G, L, 3); where a Gaussian is absent, some finite stand-in
    axes: Tensor  # (G, L, 3, 3), with covariance = axes @ axes.mT
    looks: Tensor  # (G, L, 4) opacity and colour, zero where the Gaussian is absent
    present: Tensor  # (G, 1) 1 or 0, in the newest frame
    wobbles: Tensor  # (G, L - 1, 3)
    strains: Tensor  # (G, L - 1, 6)
    shifts: Tensor  # (M, L - 1, 3)
    turns: Tensor  # (M, L - 1, 3)
    centroids: Tensor  # (M, 3)
    orientations: Tensor  # (M, 3, 3) from the group's own frame to the world's
    radii: Tensor  # (M, 1) root mean square distance from the centroid
    sizes: Tensor  # (M, 1) Gaussians in the whole group, of which the window may hold a sample


def _pool(values: Tensor, weights: Tensor | None, index: Tensor, count: int) -> Tensor:
    values, weights = (
        (values, values.new_ones(len(values), 1)) if weights is None else (values * weights, weights)
    )
    total = values.new_zeros(count, 1).index_add_(0, index, weights)
    summed = values.new_zeros(count, values.shape[1]).index_add_(0, index, values)
    # The small addend lets a mean fade to zero with its weights, instead of jumping there.
    return summed / (total + 1e-3)


def on_device(array: object, device: torch.device) -> Tensor:
    """Floats become float32, which every device has."""
    tensor = torch.as_tensor(array)
    return tensor.to(device, torch.float32 if tensor.is_floating_point() else tensor.dtype)
