"""Which Gaussian became which: ids, then motion groups, then residual transport (eqs. 53 to 63)."""

from gsjepa.matching.events import KINDS, Event, Events
from gsjepa.matching.result import TERMS, Edges, Match

__all__ = ["KINDS", "TERMS", "Edges", "Event", "Events", "Match"]
