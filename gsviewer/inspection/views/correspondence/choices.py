"""What the user has chosen in this view, as immutable values."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gsjepa.matching import Settings

FRAME, DIRECT, COMPOSED, FILE = "frame", "direct", "composed", "file"
STATES = {FRAME: "Frame", DIRECT: "Direct forecast", COMPOSED: "Composed forecast", FILE: "A file…"}

BESIDE, OVERLAID, APART = "beside", "overlaid", "apart"
LAYOUTS = {BESIDE: "Side by side", OVERLAID: "Overlaid", APART: "Apart"}

DUSTBIN = "dustbin"  # the column to colour by

CONDITIONS = ("mixed", "split", "merge", "birth", "death", "permutation")  # of the stress test

METHODS = {
    "index": "Pairs row i with row i.",
    "ot": "Transports everything, and ignores ids.",
    "hybrid": "Fixes the pairs that share an id, and transports the rest.",
}

EDGES = {
    "changed": "What changed",
    "events": "Every event's",
    "transported": "Transported",
    "persistent": "Persistent",
    "all": "All",
    "selected": "The selection's",
}


@dataclass(frozen=True)
class Pairing:
    """Which two states are matched. Frames and forecasts are those at the playhead."""

    source: str | Path = FRAME  # one of STATES, or a file
    target: str | Path = FRAME
    gap: int = 1  # where both are frames, the target is this many after the playhead

    @property
    def recorded(self) -> bool:
        return self.source == self.target == FRAME

    @property
    def forecast(self) -> bool:
        return bool({self.source, self.target} & {DIRECT, COMPOSED})


@dataclass(frozen=True)
class Matcher:
    """A preset with some of its numbers changed. Unlike `Settings`, it can be had without torch."""

    method: str = "hybrid"
    preset: str = "default"
    changes: tuple[tuple[str, float], ...] = ()  # `entropy`, `dustbin_cost`, or the name of a weight

    def settings(self) -> "Settings":
        from gsjepa.matching.settings import preset_named

        base = preset_named(self.preset)
        weights: dict[str, Any] = dict(self.changes)
        own = {name: weights.pop(name) for name in ("entropy", "dustbin_cost") if name in weights}
        return replace(base, weights=replace(base.weights, **weights), **own)


@dataclass(frozen=True)
class Stress:
    """The arguments of the paper's stress test."""

    condition: str = "mixed"
    severity: float = 0.25
    dropout: float = 0.0
    seed: int = 0


@dataclass(frozen=True)
class Arrangement:
    layout: str = BESIDE
    morph: float = 0.0  # how far the source has gone along the plan
    across: tuple[float, float, float] = (1.0, 0.0, 0.0)  # the direction in which the states are pulled apart


@dataclass(frozen=True)
class Sieve:
    """Which events and edges are shown. Groups are filtered by the session's selection and look."""

    kinds: tuple[bool, ...] = (True,) * 4
    least_confidence: float = 0.0
    edges: str = "changed"  # one of EDGES
    least_mass: float = 0.05

    def toggled(self, kind: int) -> "Sieve":
        """From all kinds to this one alone; after that, kinds come and go, and none left means all."""
        kinds = [shown and not all(self.kinds) for shown in self.kinds]
        kinds[kind] = not kinds[kind]
        return replace(self, kinds=tuple(kinds) if any(kinds) else Sieve().kinds)


@dataclass(frozen=True)
class Order:
    """Of the event list."""

    column: int = 0
    descending: bool = False
