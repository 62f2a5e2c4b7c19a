"""Writes that either finish or leave what was there untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gsjepa.errors import InputError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path of the same name, whose file (or new folder) becomes `path` if the block finishes.

    Missing parent folders are made, and a link is written through.
    """
    try:
        target = Path(os.path.realpath(Path(path).expanduser()))
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise InputError(f"{path} is a device or a pipe; give the name of a file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        # Hidden, so that what a killed write leaves behind is never taken for a frame.
        with TemporaryDirectory(prefix=".writing-", dir=target.parent) as folder:
            temporary = Path(folder, target.name)
            yield temporary
            if temporary.is_file():
                with temporary.open("r+b") as file:
                    os.fsync(file.fileno())
                if target.is_file():
                    shutil.copymode(target, temporary)
            if temporary.is_dir() and target.is_dir() and not any(target.iterdir()):
                # A shell may be standing in the empty folder, so it is filled and not replaced.
                for entry in list(temporary.iterdir()):
                    entry.rename(target / entry.name)
            else:
                temporary.replace(target)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Choose another place, or make room."
        ) from error
