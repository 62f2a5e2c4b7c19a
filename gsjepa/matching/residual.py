"""The part of a plan that identity did not fix (eq. 57)."""

from dataclasses import dataclass, fields

import numpy as np

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.result import TERMS


@dataclass(frozen=True)
class Residual:
    sources: Rows  # (E,) rows of the states
    targets: Rows  # (E,)
    mass: Floats  # (E,)
    terms: Floats  # (E, len(TERMS))
    certainty: Floats  # (E,) of the split or merge that an edge belongs to, else 1

    @classmethod
    def certain(cls, sources: Rows, targets: Rows) -> "Residual":
        """Whole edges that no cost decided."""
        ones = np.ones(len(sources))
        return cls(sources, targets, ones, np.full((len(ones), len(TERMS)), np.nan, np.float32), ones)

    @classmethod
    def empty(cls) -> "Residual":
        return cls.certain(np.zeros(0, np.int64), np.zeros(0, np.int64))

    def __add__(self, other: "Residual") -> "Residual":
        return Residual(
            *(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self))
        )
