"""A training run from start to finish, or to wherever it is stopped."""

import math
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

import torch

from gsjepa.errors import InputError
from gsjepa.model.checkpoint import save_network
from gsjepa.progress import Progress, silent
from gsjepa.training import processes
from gsjepa.training.episode_store import EpisodeStore
from gsjepa.training.history import History, restore_state, save_state
from gsjepa.training.preparation import prepare
from gsjepa.training.run_folder import Recipe, RunFolder
from gsjepa.training.stopping import interruptions, until
from gsjepa.training.trainer import Diverged, Trainer, repeatable
from gsjepa.training.validation import Validation

_SAVE_SECONDS = 15
# However few the minutes, preparing may take this long, so that a brief run on small scenes gives a model.
_PREPARING_SECONDS = 60


@dataclass(frozen=True)
class Status:
    step: int
    steps: int
    validation: dict[str, float]  # the latest
    best: float  # the score of the checkpoint that is kept
    untrained: float  # the score of the weights that the run began with
    share: float  # of this call's work that is done, whether its steps or its minutes end first
    seconds: float  # that it took
    interrupted: bool


def train(
    folder: str | os.PathLike[str],
    recipe: Recipe | None = None,
    *,
    steps: int | None = None,
    device: str = "auto",
    minutes: float = math.inf,
    progress: Progress = silent,
    watch: Callable[[Status], None] = lambda status: None,
) -> Status:
    """Start `recipe` in a new folder or, with no recipe, resume the folder's run.

    `steps` changes the length of the whole run, and `minutes` limits this call.
    Under torchrun every process calls this, and the first one writes.
    """
    deadline = time.monotonic() + 60 * minutes
    run, new = RunFolder(Path(folder).expanduser()), recipe is not None
    with ExitStack() as stack:
        chosen = stack.enter_context(processes.joined(device))
        leads = processes.rank() == 0
        recipe = recipe or run.read_recipe()
        recipe = replace(recipe, settings=replace(recipe.settings, steps=steps or recipe.settings.steps))
        if leads:
            stack.enter_context(run.claimed(recipe if new else None))
        stack.enter_context(repeatable())
        restoring = not new and run.state.exists()
        store = EpisodeStore(run.tracks, recipe.settings.seed, leads)
        # Several processes could not agree on when to stop preparing, so they finish.
        timed = recipe.scenes and processes.count() == 1 and not restoring
        report = until(max(deadline, time.monotonic() + _PREPARING_SECONDS), progress) if timed else progress
        network, training, held_out = prepare(recipe, restoring, report if leads else silent, store)
        trainer = Trainer(network, training, recipe.settings, chosen)
        history = restore_state(run.state, trainer) if restoring else History()
        if steps is not None and steps < trainer.step:
            raise InputError(f"{run.path} is already at step {trainer.step:,}; ask for more steps than that.")
        if leads:
            run.write_recipe(recipe)
            run.rewind_metrics(history.validated)
        loop = _Loop(trainer, history, run, Validation(held_out, recipe.settings, chosen) if leads else None)
        status = loop.run(deadline, stack.enter_context(interruptions()), watch)
        if leads and status.step == status.steps:
            run.forget_tracks()
        return status


class _Loop:
    def __init__(
        self, trainer: Trainer, history: History, folder: RunFolder, validation: Validation | None
    ) -> None:
        """Only the process with a `validation` writes."""
        self._trainer, self._history, self._folder, self._validation = trainer, history, folder, validation
        records = folder.metrics()
        self._latest: dict[str, float] = records[-1]["validation"] if records else {}
        self._untrained: float = records[0]["validation"]["score"] if records else math.inf
        self._best, self._saved = history.best, time.monotonic()

    def run(self, deadline: float, interrupted: Event, watch: Callable[[Status], None]) -> Status:
        trainer, steps = self._trainer, self._trainer.settings.steps
        if self._due() or not self._latest:
            self._validate()
        first, began = trainer.step, time.monotonic()

        def status() -> Status:
            seconds = time.monotonic() - began
            share = max((trainer.step - first) / max(steps - first, 1), seconds / max(deadline - began, 1e-9))
            scores = self._latest, self._best, self._untrained
            return Status(trainer.step, steps, *scores, min(share, 1), seconds, interrupted.is_set())

        stopping = False
        while trainer.step < steps and not stopping:
            try:
                self._history.add(trainer.advance())
            except Diverged:
                raise self._divergence("loss", trainer.step + 1) from None
            # Processes must stop at the same step, or the others would wait for ever.
            vote = torch.tensor(
                float(interrupted.is_set() or time.monotonic() > deadline), device=trainer.device
            )
            stopping = bool(processes.mean(vote))
            if stopping or time.monotonic() > self._saved + _SAVE_SECONDS:
                self._save()
            if stopping or self._due():
                self._validate()
            watch(status())
        return status()

    def _due(self) -> bool:
        step, settings = self._trainer.step, self._trainer.settings
        return step > self._history.validated and (
            step % settings.validate_every == 0 or step == settings.steps
        )

    def _validate(self) -> None:
        """The checkpoint becomes the better of the present weights and the best in the history."""
        trainer, history, folder = self._trainer, self._history, self._folder
        if self._validation is None:
            return
        errors = self._validation(trainer.network)
        if not math.isfinite(errors["score"]):
            raise self._divergence("validation error", trainer.step)
        if not trainer.step:
            self._untrained = errors["score"]
        kept = deepcopy(trainer.network)
        if errors["score"] >= history.best:
            kept.load_state_dict(history.weights)
        elif not self._due():
            # A resumed run ends as if it had never stopped, so it may overwrite these with worse weights.
            save_network(kept, folder.stopped_checkpoint(trainer.step))
        self._latest, self._best = errors, min(errors["score"], history.best)
        save_network(kept, folder.checkpoint)
        progress = {"step": trainer.step, "steps": trainer.settings.steps}
        folder.log(progress | {"loss": history.mean_losses(), "validation": errors, "best": self._best})
        if self._due():
            self._history = History(self._best, kept.state_dict(), trainer.step)
            self._save()

    def _save(self) -> None:
        if self._validation is not None:
            save_state(self._folder.state, self._trainer, self._history)
        self._saved = time.monotonic()

    def _divergence(self, what: str, step: int) -> InputError:
        checkpoint = self._folder.checkpoint
        remedy = f"{checkpoint} is its last good checkpoint; start --from it with a lower learning_rate."
        return InputError(
            f"The {what} is not finite at step {step:,}, so the run has stopped. "
            + (remedy if checkpoint.exists() else "Check the scenes, and the model that it starts from.")
        )
