"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (what is being done, units done, units in all). Raising from it abandons the work."""


def silent(task: str, done: int, total: int) -> None:
    """The `Progress` of a caller who is not watching."""
