"""Every colour in the product: the two themes, the groups' colours and the scale for numbers."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from cmap import Color, Colormap
from numpy.typing import NDArray

Rgb = tuple[float, float, float]


@cache
def rgb(colour: str) -> Rgb:
    red, green, blue, _ = Color(colour).rgba
    return red, green, blue


@dataclass(frozen=True)
class Theme:
    name: str
    canvas: str  # behind the Gaussians
    window: str
    field: str  # inside tables and inputs
    line: str
    text: str
    faint: str  # secondary text
    accent: str
    warning: str


DARK = Theme("dark", "#14161a", "#1e2126", "#282c33", "#3a3f48", "#e4e6ea", "#9aa1ad", "#56b4e9", "#f0b24a")
LIGHT = Theme("light", "#fcfcfd", "#eef0f3", "#ffffff", "#cdd1d8", "#1c1f24", "#5c6470", "#0072b2", "#9a5b00")
THEMES = {theme.name: theme for theme in (DARK, LIGHT)}

# Okabe and Ito's colours without black, then the five of Paul Tol's that lie farthest from them and from each
# other in CIELAB. Both sets are made for colour-blind readers.
_GROUPS = (
    *("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#d55e00"),
    *("#aa4499", "#999933", "#ee8866", "#ee3377", "#994455"),
)
UNKNOWN = "#808080"

LUMA = np.array([0.3, 0.59, 0.11], np.float32)
"""What each channel adds to brightness."""


def group_colour(label: int) -> str:
    """It depends on the label alone, so a group has one colour in every viewport, table and plot."""
    return UNKNOWN if label < 0 else _GROUPS[label % len(_GROUPS)]


def label_colours(labels: NDArray[np.integer]) -> NDArray[np.float32]:
    """`group_colour` of each label. (N,) -> (N, 3)."""
    table = np.array([rgb(colour) for colour in (*_GROUPS, UNKNOWN)], np.float32)
    return table.take(np.where(labels < 0, len(_GROUPS), labels % len(_GROUPS)), axis=0)


@cache
def ramp() -> NDArray[np.float32]:
    """(256, 3): viridis, without the darkest end, which vanishes on a dark canvas."""
    return Colormap("viridis")(np.linspace(0.12, 1, 256))[:, :3].astype(np.float32)


def scale_colours(values: NDArray[np.floating], low: float, high: float) -> NDArray[np.float32]:
    """`values` on the ramp from `low` to `high`; grey where there is none. (N,) -> (N, 3)."""
    table = np.vstack([ramp(), rgb(UNKNOWN)], dtype=np.float32)
    steps = np.clip((values - low) * (255 / (high - low) if high > low else 0), 0, 255)
    return table.take(np.where(np.isfinite(values), steps, 256).astype(np.intp), axis=0)
