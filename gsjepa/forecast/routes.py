"""Routes: a horizon cut into steps (eq. 18)."""

import operator
import re
from collections.abc import Iterable

from gsjepa.errors import InputError

Partition = tuple[int, ...]

MAX_SEGMENTS = 1_000
MAX_HORIZON = 100_000

PRIMARY_ROUTES: dict[int, Partition] = {1: (1,), 2: (1, 1), 3: (1, 2), 4: (2, 2), 6: (2, 4), 8: (4, 4)}
"""The paper's evaluation route for each horizon (D.2)."""

_FULL_CONTEXT = 7


def parse_partition(text: str) -> Partition:
    """A route typed as `2+2+4` or `2,2,4`."""
    try:
        steps = [int(part) for part in re.split(r"\s*[,+]\s*|\s+", text.strip("()[] ").removesuffix(","))]
    except ValueError:
        raise InputError(f"The route {text!r} is not a list of whole steps; write it like 2,2,4.") from None
    return checked_partition(steps)


def checked_partition(steps: Iterable[int]) -> Partition:
    try:
        partition = tuple(operator.index(step) for step in steps)
    except TypeError:
        raise InputError(
            f"The route {steps!r} is not a list of whole steps; write it like (2, 2, 4)."
        ) from None
    if not partition:
        raise InputError("The route is empty; give at least one step, like 2,2,4.")
    if len(partition) > MAX_SEGMENTS or sum(partition) > MAX_HORIZON:
        raise InputError(
            f"The route is past the limit of {MAX_SEGMENTS:,} steps and {MAX_HORIZON:,} frames; shorten it."
        )
    if min(partition) < 1:
        raise InputError(
            f"The route {','.join(map(str, partition))} has a step of {min(partition)}; "
            "every step must be 1 frame or more."
        )
    return partition


def format_partition(partition: Partition) -> str:
    return "+".join(map(str, partition))


def default_context(frames: int) -> int:
    """A context frame with history behind it and truth ahead of it."""
    return max(min(_FULL_CONTEXT, frames - 1 - min(8, frames // 3)), 0)


def default_partition(frames: int, at: int) -> Partition:
    """The longest of the usual routes that ends on a true frame, or the usual one where none does."""
    left = frames - 1 - at
    for partition in ((2, 2, 4), (2, 4), (2, 2), (1, 2), (1, 1), (1,)):
        if sum(partition) <= left:
            return partition
    return (2, 2, 4)
