"""What is remembered between runs: the theme, the layout, recent files and each scene's up axis."""

import json
import os
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from typer import get_app_dir

from gsjepa.atomic import atomic_write
from gsjepa.errors import InputError

_VERSION = 1
_RECENT = 8

_writing = Lock()


def recall(section: str, key: str) -> Any:
    """The remembered value, or None."""
    return _read().get(section, {}).get(key)


def remember(section: str, key: str, value: Any) -> None:
    # A read-only home folder costs the user a preference, not their work.
    with _writing, suppress(InputError), atomic_write(_file()) as temporary:
        stored = _read()
        stored.setdefault(section, {})[key] = value
        temporary.write_text(json.dumps({"version": _VERSION, "sections": stored}, indent=1))


def recent_files() -> list[Path]:
    """Newest first."""
    stored = recall("files", "recent")
    return [Path(path) for path in stored if isinstance(path, str)] if isinstance(stored, list) else []


def remember_file(path: Path) -> None:
    remember("files", "recent", [str(each) for each in dict.fromkeys([path, *recent_files()])][:_RECENT])


def settings_folder() -> Path:
    return Path(os.environ.get("GSVIEWER_SETTINGS") or get_app_dir("gsviewer"))


def _file() -> Path:
    return settings_folder() / "preferences.json"


def _read() -> dict[str, dict[str, Any]]:
    try:
        return {name: dict(values) for name, values in json.loads(_file().read_bytes())["sections"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}
