"""Paths with wildcards."""

import glob
import os
from pathlib import Path


def matches(pattern: Path) -> list[Path]:
    """The folders that exist are taken by their names, so brackets in `take [2]/*.ply` are no wildcards."""
    folder = next((parent for parent in pattern.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    found = glob.glob(str(pattern.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / match for match in found]
