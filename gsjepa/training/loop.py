"""A training run from start to finish, or to wherever it is stopped."""

import math
import os
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, current_thread, main_thread

import torch
from filelock import FileLock, Timeout
from torch import distributed

from gsjepa.errors import InputError
from gsjepa.model.checkpoint import save_network
from gsjepa.model.device import choose_device
from gsjepa.progress import Progress, silent
from gsjepa.training.preparation import prepare
from gsjepa.training.run_folder import Recipe, RunFolder
from gsjepa.training.trainer import Diverged, Trainer
from gsjepa.training.validation import Validation

_SAVE_SECONDS = 20


@dataclass(frozen=True)
class Status:
    step: int
    steps: int
    validation: dict[str, float]  # the latest
    best: float  # the score of the checkpoint that is kept
    interrupted: bool = False


def train(
    folder: str | os.PathLike[str],
    recipe: Recipe | None = None,
    *,
    device: str = "auto",
    minutes: float = math.inf,
    progress: Progress = silent,
    watch: Callable[[Status], None] = lambda status: None,
) -> Status:
    """Start `recipe` in a new folder or, with no recipe, resume the folder's run. `minutes` limits this call.

    Under torchrun every process calls this, and the first one writes.
    """
    deadline = time.monotonic() + 60 * minutes
    run, resuming = RunFolder(Path(folder).expanduser()), recipe is None
    with ExitStack() as stack:
        chosen = choose_device(device)
        if recipe is not None:
            run.require_unused()
        recipe = recipe or run.read_recipe()
        if distributed.is_torchelastic_launched():
            chosen = stack.enter_context(_process_group(chosen))
        leads = not distributed.is_initialized() or distributed.get_rank() == 0
        recipe, network, training, held_out = prepare(recipe, resuming and run.state.exists(), progress)
        trainer = Trainer(network, training, recipe.settings, chosen)
        if leads:
            stack.enter_context(_exclusively(run, None if resuming else recipe))
        if resuming and run.state.exists():
            trainer.restore(run.state)
        if leads:
            run.rewind_metrics(trainer.step if run.state.exists() else -1)
        validation = Validation(held_out, recipe.settings, chosen) if leads else None
        return _Loop(trainer, run, validation).run(deadline, stack.enter_context(_interruptions()), watch)


class _Loop:
    def __init__(self, trainer: Trainer, folder: RunFolder, validation: Validation | None) -> None:
        """Only the process with a `validation` writes."""
        self._trainer, self._folder, self._validation = trainer, folder, validation
        self._losses: dict[str, list[float]] = defaultdict(list)
        self._latest = next((record["validation"] for record in reversed(folder.metrics())), {})
        self._saved = time.monotonic()

    def run(self, deadline: float, interrupted: Event, watch: Callable[[Status], None]) -> Status:
        trainer, settings = self._trainer, self._trainer.settings
        if not self._latest:
            self._validate()
        while trainer.step < settings.steps:
            try:
                for name, value in trainer.advance().items():
                    self._losses[name].append(value)
            except Diverged:
                raise InputError(
                    f"The loss is not finite at step {trainer.step + 1}, so the run has stopped. "
                    f"{self._folder.checkpoint} is its last good checkpoint; try a lower learning_rate."
                ) from None
            stopping = _anyone(interrupted.is_set() or time.monotonic() > deadline, trainer.device)
            if stopping or trainer.step % settings.validate_every == 0 or trainer.step == settings.steps:
                self._validate()
            elif self._validation is not None and time.monotonic() > self._saved + _SAVE_SECONDS:
                self._save()
            watch(Status(trainer.step, settings.steps, self._latest, trainer.best))
            if stopping:
                break
        return Status(trainer.step, settings.steps, self._latest, trainer.best, interrupted.is_set())

    def _validate(self) -> None:
        if self._validation is None:
            return
        trainer = self._trainer
        errors = self._validation(trainer.network)
        if not math.isfinite(errors["score"]):
            raise InputError(
                f"The validation error is not finite at step {trainer.step}, so the run has stopped. "
                f"{self._folder.checkpoint} is its last good checkpoint; try a lower learning_rate."
            )
        if errors["score"] < trainer.best:
            trainer.best = errors["score"]
            save_network(trainer.network, self._folder.checkpoint)
        losses = {name: sum(values) / len(values) for name, values in self._losses.items()}
        record = {"step": trainer.step, "steps": trainer.settings.steps, "loss": losses, "validation": errors}
        self._folder.log(record | {"best": trainer.best})
        self._latest = errors
        self._losses.clear()
        self._save()

    def _save(self) -> None:
        self._trainer.save(self._folder.state)
        self._saved = time.monotonic()


@contextmanager
def _exclusively(run: RunFolder, new: Recipe | None) -> Iterator[None]:
    try:
        lock = FileLock(run.path / ".lock", blocking=False).acquire()
    except Timeout:
        raise InputError(
            f"Another process is training in {run.path}; stop it, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(f"{run.path} cannot be written: {error.strerror}. Choose another folder.") from None
    with lock:
        if new is not None:
            run.require_unused()
            run.write_recipe(new)
        yield


@contextmanager
def _interruptions() -> Iterator[Event]:
    """Ctrl-C and a scheduler's SIGTERM end the run after its step, so that what is saved is whole."""
    asked = Event()
    signals = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    before = {number: signal.signal(number, lambda *_: asked.set()) for number in signals}
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _process_group(device: torch.device) -> Iterator[torch.device]:
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    else:
        device = torch.device("cpu")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def _anyone(wants: bool, device: torch.device) -> bool:
    """Processes must stop at the same step, or the others would wait for ever."""
    if not distributed.is_initialized():
        return wants
    votes = torch.tensor(float(wants), device=device)
    distributed.all_reduce(votes)
    return bool(votes)
