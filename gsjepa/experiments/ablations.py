"""The training runs of the paper's Experiments 1 and 2. Loading this does not load torch."""

from collections.abc import Mapping
from dataclasses import dataclass

from gsjepa.training.settings import Settings, changed, preset

_QUICK = {
    "steps": 8,
    "batch": 8,
    "validate_every": 8,
    "data": {"scenes": 4, "validation_scenes": 1},
}


@dataclass(frozen=True)
class Variant:
    name: str  # of its runs' folders
    label: str  # as in the paper
    loss: Mapping[str, float]  # where it differs from the `paper` preset

    def settings(self, seed: int, quick: bool = False) -> Settings:
        changes = {"seed": seed, "loss": self.loss, **(_QUICK if quick else {})}
        return changed(preset("paper"), changes, self.label)


COMPOSITION = (
    Variant("endpoint", "Endpoint", {"path": 0, "composition": 0}),
    Variant("endpoint-path", "Endpoint + Path", {"composition": 0}),
    Variant("endpoint-composition", "Endpoint + Composition", {"path": 0}),
    Variant("endpoint-path-composition", "Endpoint + Path + Composition", {}),
)
"""D.2."""

_BOTH_ROUTES = {"path": 0, "composed_geometry": True, "jitter": 1e-6}

GEOMETRY = (
    Variant("latent", "Latent composition only", _BOTH_ROUTES),
    Variant("se3", "+SE(3) composition", _BOTH_ROUTES | {"se3": 0.4}),
    Variant("full", "Full geometry composition", _BOTH_ROUTES | {"se3": 0.4, "match": 0.5}),
)
"""D.3."""
