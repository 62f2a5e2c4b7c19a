"""What every view provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from psygnal import Signal

from gsviewer.inspection.panes import Pane
from gsviewer.inspection.session import Session
from gsviewer.inspection.tables import Table


class View(ABC):
    """A way of looking at the session. The window and a figure both draw just what these methods return."""

    name: ClassVar[str]  # for --view
    title: ClassVar[str]
    meaning: ClassVar[str]
    rate: ClassVar[int]  # stops a second when playing, until the user chooses

    changed = Signal()  # emitted by the view when its own state changes what the methods below return

    def __init__(self, session: Session) -> None:
        self.session = session

    @abstractmethod
    def enter(self) -> None:
        """The view is now shown, or shows a new scene: start the work that it needs."""

    @abstractmethod
    def leave(self) -> None:
        """Another view is shown: stop that work."""

    @abstractmethod
    def panes(self) -> tuple[Pane, ...]:
        """The viewports at the session's frame. Called only while a scene is open."""

    @abstractmethod
    def tables(self) -> tuple[Table, ...]: ...

    def summary(self) -> str:
        """A sentence above the tables."""
        return ""

    def problem(self) -> str:
        """Why the view cannot show what it is for; empty if it can."""
        return ""

    def settled(self) -> bool:
        """False while its first result is on its way."""
        return True

    def stops(self) -> Sequence[int]:
        """The frames that the timeline can rest on, in order."""
        return range(self.session.length)

    def loop(self) -> Sequence[int]:
        """The frames that playing steps through."""
        return self.stops()
