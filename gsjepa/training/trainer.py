"""One optimiser step, and the state that a step changes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, distributed, nn

from gsjepa.errors import InputError
from gsjepa.model.checkpoint import read_tensors, write_tensors
from gsjepa.model.network import Network
from gsjepa.training.batches import Sampler, pack
from gsjepa.training.episodes import Episode
from gsjepa.training.objective import Objective
from gsjepa.training.settings import Settings

_FORMAT = "gsjepa-training-state"
_VERSION = 1


class Trainer:
    """A step's random numbers come from the seed, the step and the rank, so those are all its random state."""

    def __init__(
        self, network: Network, episodes: Sequence[Episode], settings: Settings, device: torch.device
    ) -> None:
        self.settings, self.device = settings, device
        self.step, self.best = 0, math.inf
        self.objective = Objective(network, settings.loss).to(device)
        self._sampler = Sampler(episodes, settings.data.lengths)
        self._optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=settings.weight_decay, fused=True
        )
        self._rank = distributed.get_rank() if distributed.is_initialized() else 0
        self._parallel: nn.Module = self.objective
        if distributed.is_initialized():
            self._parallel = nn.parallel.DistributedDataParallel(
                self.objective, find_unused_parameters=True, broadcast_buffers=False
            )

    @property
    def network(self) -> Network:
        return self.objective.network

    def advance(self) -> dict[str, float]:
        """Take a step and return its losses. Weights are left alone if a loss or a gradient is not finite."""
        settings, data, model = self.settings, self.settings.data, self.settings.model
        route = data.routes[np.random.default_rng([settings.seed, self.step]).integers(len(data.routes))]
        if data.cycle_horizons:
            horizons = sorted(set(map(sum, data.routes)))
            routes = [each for each in data.routes if sum(each) == horizons[self.step % len(horizons)]]
            route = routes[np.random.default_rng([settings.seed, self.step]).integers(len(routes))]
        random = np.random.default_rng([settings.seed, self.step, self._rank, 1])
        samples = self._sampler.draw(settings.batch, sum(route), random)
        batch = pack(samples, model.context, sum(route), data.gaussians, model.slots, random, self.device)

        self._optimiser.zero_grad()
        try:
            total, terms = self._parallel(batch, route)
            total.backward()
            size = nn.utils.clip_grad_norm_(
                self._optimiser.param_groups[0]["params"], settings.gradient_clip, foreach=True
            )
        except torch.linalg.LinAlgError:  # how a covariance that is not finite shows itself
            raise Diverged from None
        if not (total + size).isfinite():
            raise Diverged
        self._optimiser.param_groups[0]["lr"] = self._learning_rate()
        self._optimiser.step()
        self.objective.update_teacher(settings.teacher_momentum)
        self.step += 1
        return {name: value.item() for name, value in {"total": total, **terms}.items()}

    def save(self, path: Path) -> None:
        tensors = {f"objective.{name}": value for name, value in self.objective.state_dict().items()}
        for number, moments in self._optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{number}.{name}": value for name, value in moments.items()}
        write_tensors(path, _FORMAT, _VERSION, tensors, {"step": self.step, "best": self.best})

    def restore(self, path: Path) -> None:
        tensors, details = read_tensors(path, _FORMAT, _VERSION)
        weights, moments = {}, defaultdict[int, dict[str, Tensor]](dict)
        for key, value in tensors.items():
            part, _, name = key.partition(".")
            if part == "objective":
                weights[name] = value
            else:
                number, _, name = name.partition(".")
                moments[int(number)][name] = value
        try:
            self.objective.load_state_dict(weights)
        except RuntimeError:
            raise InputError(
                f"{path} does not fit the model in the run's recipe; undo the edit, or start anew."
            ) from None
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": dict(moments)})
        self.step, self.best = details["step"], details["best"]

    def _learning_rate(self) -> float:
        settings = self.settings
        high, low = settings.learning_rate, min(settings.final_learning_rate, settings.learning_rate)
        warmth = min((self.step + 1) / (min(settings.warm_up, settings.steps // 10) + 1), 1)
        return warmth * (low + (high - low) * (1 + math.cos(math.pi * self.step / settings.steps)) / 2)


class Diverged(Exception):
    """A loss or a gradient was not finite."""
