"""Which Gaussian became which: ids, then motion groups, then residual transport (eqs. 53 to 63)."""

from gsjepa.matching.events import KINDS, Event, Events
from gsjepa.matching.matcher import match
from gsjepa.matching.result import TERMS, Edges, Match
from gsjepa.matching.scores import PARENTS, Scores, score, true_lineage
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
