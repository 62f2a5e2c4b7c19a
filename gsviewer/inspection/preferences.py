"""What is remembered between runs: the theme, and each scene's up axis."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from typer import get_app_dir

from gsjepa.atomic import atomic_write
from gsjepa.errors import InputError

_VERSION = 1


def recall(section: str, key: str) -> Any:
    """The remembered value, or None."""
    return _read().get(section, {}).get(key)


def remember(section: str, key: str, value: Any) -> None:
    stored = _read()
    stored.setdefault(section, {})[key] = value
    # A read-only home folder costs the user a preference, not their work.
    with suppress(OSError, InputError):
        _file().parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(_file()) as temporary:
            temporary.write_text(json.dumps({"version": _VERSION, "sections": stored}, indent=1))


def _file() -> Path:
    return Path(os.environ.get("GSVIEWER_SETTINGS") or get_app_dir("gsviewer")) / "preferences.json"


def _read() -> dict[str, dict[str, Any]]:
    try:
        return {name: dict(values) for name, values in json.loads(_file().read_bytes())["sections"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}
