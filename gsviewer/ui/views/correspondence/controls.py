"""The row above the timeline: which states, how they are laid out, and which edges are drawn."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QSlider, QWidget

from gsviewer.inspection.views.correspondence.choices import APART, BESIDE, EDGES, LAYOUTS, OVERLAID
from gsviewer.inspection.views.correspondence.view import CorrespondenceView
from gsviewer.ui.controls import Chooser, button
from gsviewer.ui.styling import label, tooltip
from gsviewer.ui.views.correspondence.inputs import Number, Switch
from gsviewer.ui.views.correspondence.states import StateChoosers, StressChoosers

_STEPS = 100  # of the morph
_LAYOUTS = {
    BESIDE: "One state in each viewport, through one camera (V).",
    OVERLAID: "Both states in one place (V).",
    APART: "The states pulled apart, with the edges across the gap (V).",
}


class Controls(QWidget):
    def __init__(self, view: CorrespondenceView) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._view, sieve, moving = view, view.sieve, view.session.moving
        self.states, self.stress = StateChoosers(view), StressChoosers(view)
        self.layouts = Switch(
            {name: (title, _LAYOUTS[name]) for name, title in LAYOUTS.items()}, view.choose_layout
        )
        self.morph = QSlider(Qt.Orientation.Horizontal)
        self.morph.setMaximum(_STEPS)
        self.morph.setAccessibleName("Morph")
        self.morph.setToolTip(tooltip("Moves the first state along the plan until it is the second."))
        self.morph.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.morph.setMaximumWidth(170)
        self.morph.valueChanged.connect(lambda step: view.arrangement.update(morph=step / _STEPS))
        self.morph.sliderPressed.connect(lambda: moving.set(True))
        self.morph.sliderReleased.connect(lambda: moving.set(False))
        self.edges = Chooser(
            "Edges",
            "Which edges are drawn. By default those of marked events, or else up to 300 of the plan.",
            lambda edges: sieve.update(edges=edges),
        )
        self.mass = Number(
            "Mass ≥", "Lighter edges are not drawn.", lambda mass: sieve.update(least_mass=mass)
        )
        self.lineage = button(
            "Lineage",
            tooltip("Follow the selection's ancestors and descendants over the frames (G)."),
            lambda: view.lineage_shown.set(self.lineage.isChecked()),
        )
        self.lineage.setCheckable(True)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 2, 0, 2)
        row.setSpacing(4)
        row.addWidget(self.states)
        row.addWidget(self.stress)
        row.addSpacing(6)
        row.addWidget(self.layouts)
        for control in (self.morph, self.edges, self.mass):
            row.addSpacing(8)
            row.addWidget(label(control.accessibleName(), "faint"))
            row.addWidget(control, 9 * (control is self.morph))
        row.addStretch(1)
        row.addWidget(self.lineage)
        for state in (view.arrangement, sieve, view.lineage_shown, view.pursuit.stress):
            state.changed.connect(self._refresh)
        view.relisted.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        view = self._view
        stressed = view.pursuit.stress.value is not None
        self.states.setVisible(not stressed)
        self.stress.setVisible(stressed)
        self.layouts.display(view.arrangement.value.layout)
        with QSignalBlocker(self.morph):
            self.morph.setValue(round(_STEPS * view.arrangement.value.morph))
        self.edges.offer(EDGES, view.sieve.value.edges)
        self.mass.display(view.sieve.value.least_mass)
        self.lineage.setEnabled(not stressed or view.lineage_shown.value)
        self.lineage.setChecked(view.lineage_shown.value)
