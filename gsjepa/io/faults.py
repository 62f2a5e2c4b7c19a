"""Whatever goes wrong while a file is read becomes one message that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from gsjepa.errors import InputError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Readers say what is wrong ("ends after 3 of 40 Gaussians."), and this puts the file's name first."""
    try:
        with np.errstate(all="ignore"):  # NaN and overflow end up in `valid`
            yield
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path, and whether it was moved.") from None
    except PermissionError:
        raise InputError(f"{path} cannot be read: permission denied. Ask its owner for access.") from None
    except MemoryError:
        raise InputError(f"{path} does not fit in memory. Close other programs, and try again.") from None
    except ImportError:
        raise
    # zipfile, zlib, Pillow, NumPy and torch each have their own open-ended set of errors for damaged bytes.
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).partition("\n")[0][:160]
        raise InputError(f"{path} is damaged or cut short ({cause}). Export or download it again.") from error


def cut_short(held: int, claimed: int) -> InputError:
    return InputError(
        f"ends after {held:,} of {claimed:,} Gaussians. It was cut short; export or download it again."
    )


def too_new(kind: str, version: int, newest: int) -> InputError:
    return InputError(
        f"is {kind} version {version}, newer than this release reads (up to {newest}). Upgrade gsviewer."
    )
