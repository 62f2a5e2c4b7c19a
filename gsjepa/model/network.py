"""What training and checkpoints need of an architecture."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from gsjepa.errors import InputError
from gsjepa.forecast import Forecaster, Latent
from gsjepa.model.config import Config
from gsjepa.model.decoding import Bank, Increment
from gsjepa.model.window import Window

_ARCHITECTURES = {
    "default": "gsjepa.model.default.network:DefaultNetwork",
    "paper": "gsjepa.model.paper.network:PaperNetwork",
}


@dataclass(frozen=True)
class Interval:
    """The conditions of one transition (eq. 12)."""

    steps: int
    start: Tensor  # (B,) absolute time
    actions: Tensor | None = None  # (B, steps, A), in order


class Network(nn.Module, ABC):
    """Encoder, transition and decoder. The latent state that they pass around is theirs to define."""

    min_context: ClassVar[int] = 2
    encoder: nn.Module  # Window -> state. Training keeps a moving average of it as the teacher.

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config

    @abstractmethod
    def advance(self, state: Any, interval: Interval) -> Any:
        """The transition (eq. 12), which returns the type that it takes."""

    @abstractmethod
    def decode(self, start: Any, end: Any, source: Bank, steps: int) -> Increment:
        """The selective decoder (eq. 28)."""

    @abstractmethod
    def latent(self, state: Any, context: Any) -> Latent:
        """The tokens that losses compare, on the scale of the state `context` that the route began from."""

    @abstractmethod
    def forecaster(self, name: str) -> Forecaster:
        """This network, for whole scenes."""

    def bank(self, window: Window) -> Bank:
        """The slots that the decoder moves, as they are in the window's newest frame."""
        means, axes, existence = window.means[:, 0], window.axes[:, 0], window.present[:, 0]
        return self.reserve(Bank(window.layout, means, axes, existence, window.centroids), window.radii)

    def reserve(self, bank: Bank, radii: Tensor) -> Bank:
        """With reserved slots, which wait at their group's centroid, round and of its mean size."""
        if not (slots := self.config.slots):
            return bank
        sizes = bank.layout.pool_gaussians(bank.axes.square().sum((1, 2))[:, None] / 3).sqrt()
        axes = (sizes + 1e-3 * radii)[..., None] * torch.eye(3, device=sizes.device)
        return Bank(
            bank.layout.with_slots(slots),
            torch.cat([bank.means, bank.centroids.repeat_interleave(slots, 0)]),
            torch.cat([bank.axes, axes.repeat_interleave(slots, 0)]),
            nn.functional.pad(bank.existence, (0, slots * len(axes))),
            bank.centroids,
        )

    def calibrate(self, speed: float, action_scale: Tensor | None, times: tuple[float, float]) -> None:
        """Hear the units of the training data, before a first step on it."""
        return


def build_network(config: Config) -> Network:
    if config.architecture not in _ARCHITECTURES:
        raise InputError(
            f"There is no architecture {config.architecture!r}; choose {' or '.join(_ARCHITECTURES)}."
        )
    return resolve_name(_ARCHITECTURES[config.architecture])(config)
