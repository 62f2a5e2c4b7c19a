"""From a name to a model. Listing the names does not load torch."""

import os
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from gsjepa.errors import InputError

if TYPE_CHECKING:
    from gsjepa.forecast import Forecaster

CHECKPOINTS = Path(__file__).parent / "checkpoints"
RUN_CHECKPOINT = "model.safetensors"
"""The best checkpoint in a training run's folder."""

_BASELINES = ("static", "constant-velocity", "constant-acceleration")
_IMPORT_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")
_SCRIPT = re.compile(r"(.+\.py)(?::([\w.]+))?")


def bundled_models() -> list[str]:
    """The names that need no file: the trained checkpoints, then the baselines."""
    return [*sorted(path.stem for path in CHECKPOINTS.glob("*.safetensors")), *_BASELINES]


def load_model(name: str | os.PathLike[str] = "default", device: str = "auto") -> "Forecaster":
    """A bundled name, a checkpoint, a run's folder, or `package.module:name` for a model of your own.

    `device` is `auto` (CUDA, then MPS, then the CPU) or any torch device.
    """
    from gsjepa.forecast.baselines import BASELINES
    from gsjepa.model.device import choose_device

    chosen = choose_device(device)
    if isinstance(name, str) and name in BASELINES:
        return BASELINES[name]
    if script := _SCRIPT.fullmatch(os.fspath(name)):
        file, member = Path(script[1]), script[2] or "YourClass"
        raise InputError(
            f"{name} names a Python file, and a model is named by its module. Write {file.stem}:{member}, "
            "and run from that file's folder or put the folder on PYTHONPATH."
        )
    if isinstance(name, str) and names_code(name):
        return _import_model(name)
    from gsjepa.model.checkpoint import load_network

    label = name if isinstance(name, str) and name in bundled_models() else Path(name).resolve().name
    return load_network(checkpoint_path(name)).to(chosen).eval().forecaster(label)


def names_code(name: str) -> bool:
    """Whether loading this model imports the user's code."""
    return bool(_IMPORT_PATH.fullmatch(name)) and not Path(name).exists()


def checkpoint_path(name: str | os.PathLike[str]) -> Path:
    """The file behind a bundled name, a run's folder or a path."""
    if isinstance(name, str) and name in bundled_models():
        if name in _BASELINES:
            raise InputError(f"{name} is a baseline with no weights; name a trained model, such as default.")
        return CHECKPOINTS / f"{name}.safetensors"
    path = Path(name).expanduser()
    if not path.exists():
        raise InputError(
            f"There is no model named {os.fspath(name)}. Give a checkpoint, a run's folder, "
            f"package.module:name, or one of {', '.join(bundled_models())}."
        )
    if path.is_dir() and not (path / RUN_CHECKPOINT).is_file():
        raise InputError(f"{path} has no {RUN_CHECKPOINT}; give a folder that `gsjepa train` wrote.")
    return path / RUN_CHECKPOINT if path.is_dir() else path


def _import_model(name: str) -> "Forecaster":
    """A model, or a class or function that makes one with no arguments."""
    import sys

    from gsjepa.forecast import Forecaster

    # An installed command does not see the current folder, where `python -m` would.
    if "" not in sys.path:
        sys.path.append("")
    try:
        found = resolve_name(name)
        model = found() if isinstance(found, type) or not isinstance(found, Forecaster) else found
    except Exception as error:
        raise InputError(f"Loading {name} raised {type(error).__name__}: {error}") from error
    if not isinstance(model, Forecaster):
        raise InputError(f"{name} is not a model; it needs `context`, `encode` and `advance`.")
    return model
