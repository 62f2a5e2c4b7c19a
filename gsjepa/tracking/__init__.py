"""Causal ids and motion groups over a sequence."""

from gsjepa.tracking.sequence import track
from gsjepa.tracking.tracker import Tracker

__all__ = ["Tracker", "track"]
