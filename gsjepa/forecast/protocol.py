"""What a model is."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from gsjepa.forecast.latent import Latent
from gsjepa.scene import Gaussians, Trajectory
from gsjepa.scene.arrays import Array


@dataclass(frozen=True)
class Step:
    """One application of a model's transition."""

    state: Any  # what the next `advance` along a composed route receives
    gaussians: Gaussians  # the rows of the source, then any reserved slots
    motion: Array | None = None  # (M, 4, 4) in world coordinates, by sorted group label; fitted when None
    latent: Latent | Array | None = None  # a plain array counts as a scene token


@runtime_checkable
class Forecaster(Protocol):
    """Any object with these three members.

    It may also have a `name`, and a `min_context`: the fewest frames it needs, 2 unless it says.
    It is given copies, unless `read_only = True` promises that it changes nothing in place.
    An `advance` with a fourth parameter, `actions`, gets that step's actions where the scene has them.
    """

    @property
    def context(self) -> int:
        """The most frames it looks at."""

    def encode(self, history: Trajectory) -> Any:
        """A state, from frames aligned to the rows of the last. A row is not valid before its birth."""

    def advance(self, state: Any, source: Gaussians, steps: int) -> Step:
        """Move `source`, and the state that goes with it, `steps` frames on."""


def model_name(model: Forecaster) -> str:
    return str(getattr(model, "name", type(model).__name__))
