"""Accuracy on held-out episodes, which alone chooses the checkpoint (D.1.3)."""

import numpy as np
import torch

from gsjepa.forecast.routes import PRIMARY_ROUTES
from gsjepa.model.network import Network
from gsjepa.training.batches import Batch, pack
from gsjepa.training.episodes import Scenes
from gsjepa.training.routes import Departure, length_unit
from gsjepa.training.sampling import drawn, every_sample
from gsjepa.training.settings import Settings

_HORIZONS = (1, 2, 4, 8)
_BATCH = 64


class Validation:
    def __init__(self, scenes: Scenes, settings: Settings, device: torch.device) -> None:
        data, model = settings.data, settings.model
        self._relative, self._jitter = settings.loss.relative, settings.loss.jitter
        self._horizons = [horizon for horizon in _HORIZONS if horizon <= max(map(sum, data.routes))]
        random, longest = np.random.default_rng(settings.seed), self._horizons[-1]
        samples = every_sample(scenes, model.context)
        if len(samples) > settings.validation_samples:
            samples = drawn(scenes, data.lengths, settings.validation_samples, longest, random)
        self._batches = [
            pack(samples[start : start + _BATCH], model, longest, 2 * data.gaussians, random, device)
            for start in range(0, len(samples), _BATCH)
        ]

    @torch.no_grad()
    def __call__(self, network: Network) -> dict[str, float]:
        """FDE on the primary routes, as a mean over horizons. `score` is the mean of both routes'."""
        sums = torch.stack([self._sums(network, batch) for batch in self._batches]).sum(0)
        sums = sums[sums[:, -1] > 0]
        direct, composed, static, steady = (sums[:, :-1] / sums[:, -1:]).mean(0).tolist()
        errors = {"direct": direct, "composed": composed, "static": static, "constant_velocity": steady}
        return {"score": (direct + composed) / 2, **errors}

    def _sums(self, network: Network, batch: Batch) -> torch.Tensor:
        """(horizons, 5): the summed errors of both routes and both baselines, and the mass behind them."""
        window, start = batch.window(), Departure.of(network, batch, self._jitter)
        now = window.means[:, 0]
        velocity = (now - window.means[:, 1]) * (batch.tracks["mass"][: batch.sources, batch.frame(-1)] > 0)
        rows = []
        for horizon in self._horizons:
            end = start.travel(PRIMARY_ROUTES[horizon])[-1]
            plan = batch.plans(horizon)["gaussians"]
            # The baselines cannot forecast births, so nobody is scored on them.
            old = plan.sources < batch.sources
            sources, mass = plan.sources[old], plan.mass[old]
            truth = batch.tracks["means"][plan.targets[old], batch.frame(horizon)]
            unit = window.layout.to_gaussians(
                window.layout.to_groups(length_unit(batch, horizon, self._relative))
            )
            forecasts = end.direct.bank.means, end.composed.bank.means, now, now + horizon * velocity
            errors = [((means[sources] - truth) / unit[sources]).norm(dim=-1) @ mass for means in forecasts]
            rows.append(torch.stack([*errors, mass.sum()]))
        return torch.stack(rows).cpu()
