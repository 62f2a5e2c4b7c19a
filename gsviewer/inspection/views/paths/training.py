"""Follows a training run, and starts one that fine-tunes the model on the open scene."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from psygnal import Signal

import gsjepa
from gsjepa.errors import InputError
from gsjepa.model.catalogue import CHECKPOINTS, RUN_CHECKPOINT, checkpoint_path
from gsjepa.progress import Progress
from gsviewer.inspection.forecasting import Request
from gsviewer.inspection.models import Model, stamp
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.preferences import settings_folder
from gsviewer.inspection.session import Session

_REPORT_EVERY = 25  # steps between new checkpoints, and so between moves of the progress bar
_LEAST_FRAMES = 4  # two of history, one to learn from and one to validate on
_MEEK = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)
_PATIENCE = 5  # seconds for a run to save itself when the window closes


class Training:
    """The caller owns the clock: it calls `poll` while `watching`."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        self.records: list[dict[str, Any]] = []  # one for each validation of the run that is followed
        self.stopping = False
        self._session = session
        self._lane = session.jobs.lane("training")
        self._process: subprocess.Popen[bytes] | None = None
        self._own: Path | None = None  # the folder of the run that was started here
        self._starting = self._adopted = False
        self._read: object = None  # what the records were read from

    @property
    def running(self) -> bool:
        return self._starting or self._process is not None

    @property
    def folder(self) -> Path | None:
        request = self._session.forecasting.request.value
        return self._own if self.running else None if request.saved else request.model.run

    @property
    def progress(self) -> tuple[int, int]:
        """The step of the last validation, and the run's steps; 0 where that is not known yet."""
        last = self.records[-1] if self.records else {}
        return last.get("step", 0), last.get("steps", 0)

    @property
    def watching(self) -> bool:
        request = self._session.forecasting.request.value
        return self.running or any(model and model.path for model in (request.model, request.rival))

    def obstacle(self) -> str:
        """Why no run can start, and what to do about it; empty if one can."""
        request = self._session.forecasting.request.value
        if self._session.length < _LEAST_FRAMES:
            return f"Fine-tuning takes {_LEAST_FRAMES} frames or more, so open a longer sequence."
        if request.saved or not has_weights(request.model):
            return "Only a checkpoint can be fine-tuned, not a baseline, code or files. Choose default."
        if request.at + 1 < _LEAST_FRAMES:
            return f"Fine-tuning uses the frames up to the context. Set that to {_LEAST_FRAMES - 1} or more."
        return ""

    def start(self) -> None:
        """In another process, on the frames up to the context."""
        opened, request = self._session.opened.value, self._session.forecasting.request.value
        if self.running or not opened:
            return
        if obstacle := self.obstacle():
            self._session.complain(obstacle)
            return
        name = "".join(letter if letter.isalnum() else "-" for letter in opened.scene.name[:40]).strip("-")
        self._own = settings_folder() / "runs" / f"{name or 'scene'}-{time.strftime('%Y%m%d-%H%M%S')}"
        self._starting, self._adopted, self.records = True, False, []
        work = partial(_command, opened, request, self._own)
        self._lane.submit(work, self._launch, self._refuse, "Preparing to fine-tune")
        self.changed.emit()

    def stop(self) -> None:
        """The run saves itself first, and can be resumed."""
        if self._process:
            self._process.terminate()
        elif self._starting:
            self._lane.cancel()
        self._starting, self.stopping = False, self._process is not None
        self.changed.emit()

    def close(self) -> None:
        if self._process:
            self._process.terminate()
            try:
                self._process.wait(_PATIENCE)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()

    def poll(self) -> None:
        forecasting = self._session.forecasting
        if self._process and self._own:
            status = self._process.poll()
            if not (self._adopted or self.stopping) and (self._own / RUN_CHECKPOINT).exists():
                self._adopted = True
                forecasting.choose_model(str(self._own))
            if status is not None:
                if status and not self.stopping:
                    self._session.complain(f"Fine-tuning stopped: {_last_words(self._own) or status}")
                self._process, self.stopping = None, False
                self.changed.emit()
        forecasting.renew()
        folder = self.folder
        read = folder and (folder, stamp(folder / "metrics.jsonl"))
        if read != self._read and not self._lane.busy:
            self._read = read
            self._lane.submit(partial(_records, folder), self._show, self._session.complain)

    def _launch(self, command: list[str]) -> None:
        assert self._own
        # One core is left for the window, and it goes first on the others.
        environment = {"OMP_NUM_THREADS": str(max((os.cpu_count() or 1) - 1, 1))} | dict(os.environ)
        try:
            with _log(self._own).open("wb") as log:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=environment,
                    creationflags=_MEEK,
                )
            with suppress(AttributeError, OSError):  # not on Windows, or it is meeker already
                os.setpriority(os.PRIO_PROCESS, self._process.pid, 10)
        except OSError as error:
            self._session.complain(f"Fine-tuning cannot start: {error}.")
        self._starting = False
        self.changed.emit()

    def _refuse(self, problem: str) -> None:
        self._starting = False
        self._session.complain(problem)
        self.changed.emit()

    def _show(self, records: list[dict[str, Any]]) -> None:
        self.records = records
        self.changed.emit()


def _log(run: Path) -> Path:
    """Beside the run, whose folder must be empty when it starts."""
    return run.with_suffix(".log")


def _last_words(run: Path) -> str:
    return _log(run).read_text(errors="replace").strip().rpartition("\n")[2].removeprefix("gsjepa: ")


def has_weights(model: Model) -> bool:
    return bool(model.path) or (
        model.source == model.name and (CHECKPOINTS / f"{model.name}.safetensors").exists()
    )


def _records(folder: Path | None, progress: Progress) -> list[dict[str, Any]]:
    from gsjepa.training.run_folder import RunFolder

    return RunFolder(folder).metrics() if folder else []


def _command(opened: Opened, request: Request, run: Path, progress: Progress) -> list[str]:
    model = request.model
    start = checkpoint_path(model.path or model.name)
    try:
        run.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{run.parent} cannot be made: {error.strerror}. Set GSVIEWER_SETTINGS to another."
        ) from None
    if (scene := opened.path) is None:
        gsjepa.save(opened.scene[: request.at + 1], scene := run.with_suffix(".gstraj"))
    options = {"--output": run, "--from": start, "--until": request.at, "--device": model.device}
    options["--set"] = f"validate_every={_REPORT_EVERY}"
    # -P: a folder of somebody's scenes must not be a place to import from.
    return [
        sys.executable,
        "-P",
        "-m",
        "gsjepa",
        "train",
        str(scene),
        *(f"{k}={v}" for k, v in options.items()),
    ]
