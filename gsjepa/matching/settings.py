"""What a user may choose about matching."""

import math
from dataclasses import astuple, dataclass, field, fields
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gsjepa.errors import InputError

Method = Literal["hybrid", "ot", "index"]
METHODS: tuple[Method, ...] = ("hybrid", "ot", "index")


@dataclass(frozen=True)
class Weights:
    """The factors on the terms of the cost (eq. 60)."""

    position: float = 1.0
    covariance: float = 1.0
    color: float = 1.0
    opacity: float = 1.0
    features: float = 1.0
    group: float = 1.0

    def __post_init__(self) -> None:
        for term in fields(self):
            _require(f"The weight of {term.name}", getattr(self, term.name), 0)

    def vector(self) -> NDArray[np.float32]:
        return np.array(astuple(self), np.float32)


@dataclass(frozen=True)
class Settings:
    entropy: float = 0.25
    dustbin_cost: float = 4.0  # for each unit of mass, on each side
    weights: Weights = field(default_factory=Weights)
    adaptive: bool = True  # measure noise and motion, and recognise events; else the cost of appendix D.4.1
    iterations: int = 200
    tolerance: float = 1e-3

    def __post_init__(self) -> None:
        _require("The entropy", self.entropy, 1e-6)
        _require("The dustbin cost", self.dustbin_cost, 0)
        _require("The number of iterations", self.iterations, 1)
        _require("The tolerance", self.tolerance, 0)


def _require(name: str, value: float, least: float) -> None:
    if not (math.isfinite(value) and value >= least):
        raise InputError(f"{name} is {value}; give a finite number of at least {least}.")


PRESETS = {
    "default": Settings(),
    "paper": Settings(0.08, 1.2, Weights(2, 0.25, 0, 0, 0.8, 0.8), adaptive=False, tolerance=1e-7),
}


def preset_named(name: str) -> Settings:
    if name not in PRESETS:
        raise InputError(f"There is no matching preset {name!r}; choose from {', '.join(PRESETS)}.")
    return PRESETS[name]


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no matching method {name!r}; choose from {', '.join(METHODS)}.")
    return name
