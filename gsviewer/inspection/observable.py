"""A piece of state that says when it changes."""

from dataclasses import replace
from typing import Any, Generic, TypeVar

from psygnal import Signal

T = TypeVar("T")


class Observable(Generic[T]):
    """Holds an immutable value, which a job may take away with it. Only the owning thread sets it."""

    changed = Signal()

    def __init__(self, value: T) -> None:
        self.value = value

    def set(self, value: T) -> None:
        if value != self.value:
            self.value = value
            self.changed.emit()

    def update(self, **changes: Any) -> None:
        """Changes some fields of a dataclass value."""
        self.set(replace(self.value, **changes))  # type: ignore[type-var]
