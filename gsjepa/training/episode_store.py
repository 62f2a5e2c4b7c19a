"""Episodes that were slow to track, kept on disk until their run ends, so that a resumed run has them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from gsjepa.model.checkpoint import read_tensors, write_tensors
from gsjepa.training.episodes import Episode

_FORMAT = "gsjepa-episode"
_VERSION = 1
_SLOW_SECONDS = 0.1


@dataclass(frozen=True)
class EpisodeStore:
    folder: Path
    seed: int
    writes: bool  # of several processes, only the first does

    def recall(self, scene: int, at: int, track: Callable[[Generator], Episode | None]) -> Episode | None:
        """Each episode has its own random numbers, so it makes no difference which others were stored."""
        path = self.folder / f"{scene}-{at}.safetensors"
        if path.exists():
            tensors, details = read_tensors(path, _FORMAT, _VERSION)
            arrays: dict[str, Any] = {"actions": None} | {name: x.numpy() for name, x in tensors.items()}
            return Episode(**arrays, contexts=range(*details["contexts"]))
        began = time.monotonic()
        found = track(np.random.default_rng([self.seed, scene, at, 3]))
        if found is not None and self.writes and time.monotonic() > began + _SLOW_SECONDS:
            tensors = {name: torch.tensor(x) for name, x in vars(found).items() if isinstance(x, np.ndarray)}
            write_tensors(
                path, _FORMAT, _VERSION, tensors, {"contexts": [found.contexts.start, found.contexts.stop]}
            )
        return found
