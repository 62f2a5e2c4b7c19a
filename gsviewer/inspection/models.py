"""What forecasts: a model, loaded on first use, or files that another program saved."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gsjepa
from gsjepa.errors import InputError
from gsjepa.model.catalogue import RUN_CHECKPOINT, bundled_models, names_code

if TYPE_CHECKING:
    from gsjepa import Forecaster, Trajectory


class Model:
    """A model by any name that `gsjepa.load_model` takes, or a `Forecaster`."""

    def __init__(self, source: Any, device: str) -> None:
        named = isinstance(source, str | os.PathLike)
        self.source, self.device = source, device
        self.name = str(source if named else getattr(source, "name", type(source).__name__))
        on_disk = named and not (
            isinstance(source, str) and (source in bundled_models() or names_code(source))
        )
        self.path = Path(source).expanduser().absolute() if on_disk else None
        self.title = self.name  # short enough for a viewport
        if self.path:
            self.title = (self.path.parent if self.path.name == RUN_CHECKPOINT else self.path).name
        self._loaded = None if named else source
        self._stamp = self._stamp_now()

    @property
    def run(self) -> Path | None:
        """The folder of the training run that it comes from."""
        if self.path and self.path.name == RUN_CHECKPOINT:
            return self.path.parent
        return self.path if self.path and self.path.is_dir() else None

    @property
    def outdated(self) -> bool:
        """Whether its file has been written since it was chosen."""
        return self._stamp_now() not in (self._stamp, None)

    def load(self) -> "Forecaster":
        if self._loaded is None:
            self._loaded = gsjepa.load_model(self.source, self.device)
        return self._loaded

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """A user's model may raise anything. The message says what, and where."""
        try:
            yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            traceback.print_exception(error)
            raise InputError(
                f"Forecasting with {self.title} raised {type(error).__name__}: {error} "
                f"({Path(place.filename).name}, line {place.lineno}). Mend it, or choose another model."
            ) from error

    def _stamp_now(self) -> tuple[int, int] | None:
        if not self.path:
            return None
        return stamp(self.path / RUN_CHECKPOINT if self.path.is_dir() else self.path)


def stamp(path: Path) -> tuple[int, int] | None:
    """What changes when a file is written; None while there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


@dataclass(frozen=True, eq=False)
class Saved:
    """Each is what `gsjepa.open` takes, or what it gives."""

    direct: Any = None
    composed: Any = None

    def open(self) -> "list[Trajectory | None]":
        return [None if source is None else _opened(source) for source in (self.direct, self.composed)]


def _opened(source: Any) -> "Trajectory":
    if isinstance(source, gsjepa.Gaussians):
        return gsjepa.Trajectory([source], name="the saved forecast")
    return source if isinstance(source, gsjepa.Trajectory) else gsjepa.open(source)
