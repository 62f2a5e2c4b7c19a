"""The shape of a network, which is stored with its weights."""

from dataclasses import dataclass, field
from typing import Any


def within(default: float, low: float, high: float) -> Any:
    """A field with the range that settings are checked against."""
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Config:
    architecture: str = "default"
    context: int = within(8, 2, 16)  # the most frames that the encoder sees
    width: int = within(160, 8, 4096)
    action_size: int = within(0, 0, 4096)  # numbers in one step's action; 0 ignores actions
    absolute_time: bool = False  # tell the transition when its interval starts
    appearance: bool = False  # let the encoder see opacity and colour
    existence: bool = False  # predict births and deaths
    slots: int = within(0, 0, 256)  # reserved slots in each group, for births
    groups: int = within(
        3, 1, 256
    )  # paper only: the most in a scene, which is the size of their one-hot code
    diagonal_strain: bool = False  # paper only: the diagonal deformation of D.1.1, not the full symmetric one
