"""What a run keeps besides its trainer: the best weights so far, and the losses since the last validation."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.model.checkpoint import read_tensors, write_tensors
from gsjepa.training.trainer import Trainer, prefixed, unprefixed

_FORMAT = "gsjepa-training-state"
_VERSION = 1


@dataclass
class History:
    """Only scheduled validations enter it, so that stopping a run leaves no trace in its result."""

    best: float = math.inf
    weights: dict[str, Tensor] = field(default_factory=dict)  # that scored `best`
    validated: int = -1  # the step of the last validation
    losses: dict[str, tuple[float, int]] = field(default_factory=dict)  # each term's sum and count

    def add(self, losses: dict[str, float]) -> None:
        for name, value in losses.items():
            total, count = self.losses.get(name, (0.0, 0))
            self.losses[name] = total + value, count + 1

    def mean_losses(self) -> dict[str, float]:
        return {name: total / count for name, (total, count) in self.losses.items()}


def save_state(path: Path, trainer: Trainer, history: History) -> None:
    details = {
        "step": trainer.step,
        "best": history.best,
        "validated": history.validated,
        "losses": history.losses,
    }
    write_tensors(path, _FORMAT, _VERSION, trainer.tensors() | prefixed("best", history.weights), details)


def restore_state(path: Path, trainer: Trainer) -> History:
    tensors, details = read_tensors(path, _FORMAT, _VERSION)
    try:
        trainer.restore(tensors, details["step"])
        return History(details["best"], unprefixed("best", tensors), details["validated"], details["losses"])
    except (KeyError, RuntimeError):
        raise InputError(
            f"{path} does not fit the model in the run's recipe; undo the edit, or start anew."
        ) from None
