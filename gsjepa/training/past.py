"""A sample's steps before its context frame, timed as its architecture's forecaster times them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gsjepa.model.config import Config
from gsjepa.scene.timing import even_steps

_STEP_COLUMNS = ("wobbles", "strains", "shifts", "turns")


@dataclass(frozen=True)
class Past:
    """The truth stays the frames that follow, whenever they were taken, as it does in `compare`."""

    count: int  # steps that the encoder sees
    place: int  # of the context frame, in a table whose frames run backwards
    resampling: NDArray | None  # (count, steps taken), newest first
    interval: float | None  # how long a coming step is taken to last, where the frames are uneven

    @classmethod
    def of(cls, times: NDArray, place: int, model: Config) -> "Past":
        """From the `times` of the frames that are shown."""
        interval, resampling = even_steps(times)
        if resampling is None:
            return cls(len(times) - 1, place, None, None)
        if model.architecture == "paper":  # whose features are differences between frames (D.1.1)
            return cls(len(times) - 1, place, None, interval)
        return cls(len(resampling), place, resampling[::-1, ::-1].astype(np.float32), interval)

    def evened(self, table: NDArray, widths: dict[str, int]) -> NDArray:
        """Resamples the steps in `table` (rows, frames, columns), in place."""
        if self.resampling is not None:
            columns = np.repeat([name in _STEP_COLUMNS for name in widths], list(widths.values()))
            steps = table[:, self.place : self.place + self.resampling.shape[1], columns]
            table[:, self.place : self.place + self.count, columns] = self.resampling @ steps
        return table

    def times(self, ahead: NDArray) -> NDArray:
        """What the transition is told of the times of the context frame and those after it."""
        return ahead if self.interval is None else ahead[0] + self.interval * np.arange(len(ahead))
