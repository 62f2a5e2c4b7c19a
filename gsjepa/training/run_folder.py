"""A run on disk: its recipe, its metrics, its best checkpoint, and the state that resumes it."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gsjepa.atomic import atomic_write
from gsjepa.errors import InputError
from gsjepa.model.catalogue import RUN_CHECKPOINT
from gsjepa.training.settings import Settings, changed

_VERSION = 1


@dataclass(frozen=True)
class Recipe:
    """All that is needed to repeat a run."""

    settings: Settings
    scenes: tuple[str, ...] = ()  # paths; with none, the run uses generated worlds
    start: str | None = None  # the model to fine-tune
    until: int | None = None  # the last frame of each scene that may be used
    preset: str | None = None  # that the settings began from


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def checkpoint(self) -> Path:
        return self.path / RUN_CHECKPOINT

    def stopped_checkpoint(self, step: int) -> Path:
        return self.path / f"stopped-{step}.safetensors"

    @property
    def state(self) -> Path:
        return self.path / "state.safetensors"

    @property
    def metrics_file(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def recipe_file(self) -> Path:
        return self.path / "recipe.json"

    @property
    def tracks(self) -> Path:
        return self.path / "tracks"

    def require_unused(self) -> None:
        if self.recipe_file.exists():
            raise InputError(
                f"{self.path} already holds a run; add --resume to continue it, or choose another folder."
            )
        if self.path.exists() and (not self.path.is_dir() or any(self.path.glob("[!.]*"))):
            raise InputError(f"{self.path} exists and is not an empty folder; choose another for the run.")

    @contextmanager
    def claimed(self, new: Recipe | None) -> Iterator[None]:
        """For this process alone to write in. A `new` run that is refused before its first save is undone."""
        if new is not None:
            self.require_unused()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / ".lock", blocking=False).acquire()
        except Timeout:
            raise InputError(
                f"Another process is training in {self.path}; stop it, or choose another folder."
            ) from None
        except OSError as error:
            raise self._unwritable(error) from None
        with lock:
            if new is not None:
                self.require_unused()
                self.write_recipe(new)
            for leftover in self.path.glob(".writing-*"):
                shutil.rmtree(leftover, ignore_errors=True)
            try:
                yield
            except InputError:
                if new is not None and not self.checkpoint.exists():
                    self.recipe_file.unlink()
                    self.metrics_file.unlink(missing_ok=True)
                    self.forget_tracks()
                raise

    def forget_tracks(self) -> None:
        shutil.rmtree(self.tracks, ignore_errors=True)

    def write_recipe(self, recipe: Recipe) -> None:
        with atomic_write(self.recipe_file) as temporary:
            temporary.write_text(
                json.dumps({"version": _VERSION, **asdict(recipe)}, indent=2) + "\n", "utf-8"
            )

    def read_recipe(self) -> Recipe:
        try:
            stored = json.loads(self.recipe_file.read_text("utf-8"))
            newer = stored["version"] > _VERSION
            settings, scenes = dict(stored["settings"]), tuple(stored["scenes"])
            rest = stored["start"], stored["until"], stored.get("preset")
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.path} holds no run to resume; give a folder that `gsjepa train` wrote."
            ) from None
        if newer:
            raise InputError(f"{self.path} was written by a newer gsjepa; upgrade to resume it.")
        return Recipe(changed(Settings(), settings, str(self.recipe_file)), scenes, *rest)

    def metrics(self) -> list[dict[str, Any]]:
        """One record a validation. A line that is still being written is left out."""
        try:
            text = self.metrics_file.read_text("utf-8") if self.metrics_file.exists() else ""
            return [json.loads(line) for line in text.split("\n")[:-1] if line.strip()]
        except (OSError, ValueError):
            raise InputError(
                f"{self.metrics_file} cannot be read as JSON Lines; mend or remove it."
            ) from None

    def log(self, record: dict[str, Any]) -> None:
        try:
            with self.metrics_file.open("a", encoding="utf-8") as file:
                file.write(json.dumps(record) + "\n")
        except OSError as error:
            raise self._unwritable(error) from None

    def rewind_metrics(self, step: int) -> None:
        """Forget what was logged after the last validation that a resumed run remembers."""
        kept = "".join(json.dumps(record) + "\n" for record in self.metrics() if record["step"] <= step)
        with atomic_write(self.metrics_file) as temporary:
            temporary.write_text(kept, "utf-8")

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(
            f"{self.path} cannot be written: {error.strerror}. Choose another folder, or make room."
        )
