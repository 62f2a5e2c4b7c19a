"""The Scene view: the sequence as it was recorded."""

from functools import partial

from gsjepa.progress import Progress
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.panes import Pane
from gsviewer.inspection.session import Session
from gsviewer.inspection.tables import GROUP, SIZE, Row, Table
from gsviewer.inspection.views.view import View

_TITLE = "Motion groups"


class SceneView(View):
    name = "scene"
    title = "Scene"
    meaning = "Play the sequence as it was recorded"
    rate = 24

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._lane = session.jobs.lane("groups")
        self._groups: Table | None = None

    def enter(self) -> None:
        opened = self.session.opened.value
        assert opened
        self._groups = None
        self._lane.submit(
            partial(_count_groups, opened, self._reference),
            self._show_groups,
            lambda problem: self._show_groups(Table(_TITLE, empty=problem)),
        )

    def leave(self) -> None:
        self._lane.cancel()

    def panes(self) -> tuple[Pane, ...]:
        opened, frame = self.session.opened.value, self.session.frame.value
        assert opened
        content = partial(opened.follower.content, frame, self._reference)
        return (Pane(opened.scene.name, f"frame {frame}" if len(opened.scene) > 1 else "", content),)

    def summary(self) -> str:
        if self.session.length > 1:
            return f"{self.session.length:,} frames. Space plays them; the Paths view forecasts them."
        return "One frame cannot be forecast. For a forecast, open a sequence, such as a folder of frames."

    def tables(self) -> tuple[Table, ...]:
        return (self._groups,) if self._groups else ()

    @property
    def _reference(self) -> int:
        """Groups are those of the forecast's context frame, so that they are the same in every view."""
        return self.session.forecasting.request.value.at

    def _show_groups(self, table: Table | None) -> None:
        self._groups = table
        self.changed.emit()


def _count_groups(opened: Opened, frame: int, progress: Progress) -> Table | None:
    if len(opened.scene) == 1 and opened.scene[0].groups is None:
        return None
    gaussians = opened.follower.labelled(frame, frame, progress)
    if gaussians.groups is None:
        return None
    labels, sizes = (
        values.tolist() for values in gaussians.groups[gaussians.active].unique(return_counts=True)
    )
    rows = tuple(Row((label, size), group=label) for label, size in zip(labels, sizes, strict=True))
    return Table(f"{_TITLE} at frame {frame}" if len(opened.scene) > 1 else _TITLE, (GROUP, SIZE), rows)
