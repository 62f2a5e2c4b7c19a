"""Forecasters, the baselines, and the comparison of a direct with a composed route."""

from typing import TYPE_CHECKING

from gsjepa.lazy import lazy_exports

if TYPE_CHECKING:
    from gsjepa.forecast.comparison import Comparison, Endpoint
    from gsjepa.forecast.latent import Latent
    from gsjepa.forecast.protocol import Forecaster, Step
    from gsjepa.forecast.rollout import compare

__all__ = ["Comparison", "Endpoint", "Forecaster", "Latent", "Step", "compare"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Comparison": "gsjepa.forecast.comparison",
        "Endpoint": "gsjepa.forecast.comparison",
        "Forecaster": "gsjepa.forecast.protocol",
        "Latent": "gsjepa.forecast.latent",
        "Step": "gsjepa.forecast.protocol",
        "compare": "gsjepa.forecast.rollout",
    },
)
