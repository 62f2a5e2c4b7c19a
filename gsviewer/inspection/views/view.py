"""What every view provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from psygnal import Signal

from gsviewer.inspection.choices import Options
from gsviewer.inspection.panes import Pane
from gsviewer.inspection.session import Session
from gsviewer.inspection.tables import Table
from gsviewer.inspection.views.offers import Command, Demo, Export


class View(ABC):
    """A way of looking at the session. The window and a figure both draw just what these methods return."""

    name: ClassVar[str]  # for --view
    title: ClassVar[str]
    meaning: ClassVar[str]
    summary_meaning: ClassVar[str] = ""  # the tooltip of `summary()`
    rate: ClassVar[int]  # stops a second when playing, until the user chooses
    colour_titles: ClassVar[Mapping[str, str]] = {}  # of its own columns, for the Colour box
    demos: ClassVar[tuple[Demo, ...]] = ()

    changed = Signal()  # emitted by the view when its own state changes what the methods below return

    def __init__(self, session: Session) -> None:
        self.session = session

    def adopt(self, options: Options) -> None:  # noqa: B027 (most views have no options of their own)
        """A scene is about to be shown with these options, in this view or another."""

    def close(self) -> None:  # noqa: B027 (lanes are closed by the session)
        """Ends any process that the view has started."""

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

    def catching_up(self) -> bool:
        """True while playing should wait for this frame's result."""
        return False

    def deselect(self) -> None:  # noqa: B027 (most views have no selection of their own)
        """The user has asked to select nothing."""

    def stops(self) -> Sequence[int]:
        """The frames that the timeline can rest on, in order."""
        return range(self.session.length)

    def loop(self) -> Sequence[int]:
        """The frames that playing steps through."""
        return self.stops()

    def commands(self) -> tuple[Command, ...]:
        """Asked for once."""
        return ()

    def exports(self) -> tuple[Export, ...]:
        """What can be written just now, besides `tables()`."""
        return ()

    def state(self) -> dict[str, Any]:
        """The view's own choices as plain JSON values. A `Path` or a `Model` may stand anywhere in them."""
        return {}

    def restore(self, state: Mapping[str, Any]) -> None:  # noqa: B027 - a view may have no state
        """Takes what `state()` gave in any release, so keys may be missing. Called just after `enter()`.

        A `Path` comes back as one. A `Model` comes back as a name for `Model(...)`, or as None if it is code.
        """
