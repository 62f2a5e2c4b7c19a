"""How each kind of event and edge looks, in the viewports, the lists and the plots alike."""

from dataclasses import dataclass

from gsviewer.inspection.palette import DARK, Theme

SPLIT, MERGE, BIRTH, DEATH = range(4)  # as in `gsjepa.matching.KINDS`, which cannot be had without torch


@dataclass(frozen=True)
class Sign:
    name: str
    shape: str
    dark: str  # its colour on a dark canvas
    light: str
    meaning: str

    def colour(self, theme: Theme) -> str:
        return self.dark if theme == DARK else self.light


KINDS = (
    Sign("Split", "triangle", "#ffb224", "#c77400", "One Gaussian became several."),
    Sign("Merge", "diamond", "#56c2ff", "#0072b2", "Several Gaussians became one."),
    Sign("Birth", "plus", "#3ddc97", "#00875f", "A Gaussian appeared: its mass comes from the dustbin."),
    Sign("Death", "cross", "#f58ad0", "#b8338a", "A Gaussian vanished: its mass goes to the dustbin."),
)
PERSISTENT = Sign("persistent", "line", "#aab1bd", "#5c6470", "Fixed by id.")
TRANSPORTED = Sign("transported", "arrow", "#b4a5ff", "#6a4fd8", "Found by optimal transport.")
WRONG = Sign("wrong", "square", "#ff4d42", "#d21404", "Not in the true lineage.")
BEFORE = Sign("first", "", "#b08d66", "#c9a074", "The state that mass comes from.")
AFTER = Sign("second", "", "#6690b0", "#74a3c9", "The state that mass goes to.")
