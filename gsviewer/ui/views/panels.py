"""The places in the window that a view may fill."""

from dataclasses import dataclass, field

from PySide6.QtWidgets import QWidget

from gsviewer.ui.timeline import Track


@dataclass(frozen=True)
class Panels:
    below: QWidget | None = None  # under the viewports, in a splitter
    controls: QWidget | None = None  # a row above the timeline
    track: Track = field(default_factory=Track)  # on the timeline
    sidebar: QWidget | None = None  # in place of the whole sidebar

    @property
    def widgets(self) -> list[QWidget]:
        return [widget for widget in (self.below, self.controls, self.sidebar) if widget]
