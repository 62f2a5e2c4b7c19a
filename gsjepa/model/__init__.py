"""The 4DGS-JEPA networks, their checkpoints, and every way to name a model."""

from gsjepa.model.catalogue import bundled_models, load_model

__all__ = ["bundled_models", "load_model"]
