"""Which Gaussian became which: ids, then motion groups, then residual transport (eqs. 53 to 63)."""

from typing import TYPE_CHECKING

from gsjepa.lazy import lazy_exports

if TYPE_CHECKING:
    from gsjepa.matching.events import KINDS, Event, Events
    from gsjepa.matching.identity import PARENTS
    from gsjepa.matching.matcher import match
    from gsjepa.matching.result import TERMS, Edges, Match
    from gsjepa.matching.scores import Scores, score, true_lineage
    from gsjepa.matching.settings import METHODS, PRESETS, Settings, Weights

__all__ = [
    "KINDS",
    "METHODS",
    "PARENTS",
    "PRESETS",
    "TERMS",
    "Edges",
    "Event",
    "Events",
    "Match",
    "Scores",
    "Settings",
    "Weights",
    "match",
    "score",
    "true_lineage",
]

_HOMES = {
    "events": ["KINDS", "Event", "Events"],
    "identity": ["PARENTS"],
    "matcher": ["match"],
    "result": ["TERMS", "Edges", "Match"],
    "scores": ["Scores", "score", "true_lineage"],
    "settings": ["METHODS", "PRESETS", "Settings", "Weights"],
}
__getattr__ = lazy_exports(__name__, {name: f"{__name__}.{home}" for home in _HOMES for name in _HOMES[home]})
