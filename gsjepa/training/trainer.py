"""One optimiser step, and the state that a step changes."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gsjepa.model.network import Network
from gsjepa.training import processes
from gsjepa.training.batches import pack
from gsjepa.training.episodes import Scenes
from gsjepa.training.objective import Objective
from gsjepa.training.sampling import Sampler, step_route
from gsjepa.training.settings import Settings
from gsjepa.training.soap import Soap


class Diverged(Exception):
    """A loss or a gradient was not finite."""


class Trainer:
    """A step's random numbers come from the seed, the step and the rank: there is no other random state."""

    def __init__(self, network: Network, scenes: Scenes, settings: Settings, device: torch.device) -> None:
        self.network, self.settings, self.device, self.step = network, settings, device, 0
        self.objective = Objective(network, settings.loss).to(device)
        self._weights = list(network.parameters())
        make = Soap if settings.optimiser == "soap" else partial(torch.optim.AdamW, fused=True)
        self._optimiser = make(self._weights, weight_decay=settings.weight_decay)
        self._sampler = Sampler(scenes, settings, processes.rank(), processes.count())
        self._parallel: nn.Module = self.objective
        if processes.count() > 1:
            self._parallel = nn.parallel.DistributedDataParallel(self.objective, find_unused_parameters=True)

    def advance(self) -> dict[str, float]:
        """Take a step and return its losses. Weights are left alone if a loss or a gradient is not finite."""
        settings, data = self.settings, self.settings.data
        route = step_route(data, settings.seed, self.step)
        random = np.random.default_rng([settings.seed, self.step, processes.rank(), 1])
        samples = self._sampler(self.step, sum(route), random)
        batch = pack(samples, settings.model, sum(route), data.gaussians, random, self.device)

        self.network.zero_grad()
        total, terms = self._parallel(batch, route)
        total.backward()
        size = nn.utils.clip_grad_norm_(self._weights, settings.gradient_clip)
        values = processes.mean(torch.stack([size, total, *terms.values()]).detach()).tolist()
        if not all(map(math.isfinite, values)):
            raise Diverged
        self._optimiser.param_groups[0]["lr"] = learning_rate(settings, self.step)
        self._optimiser.step()
        self.objective.update_teacher(settings.teacher_momentum)
        self.step += 1
        return dict(zip(("total", *terms), values[1:], strict=True))

    def tensors(self) -> dict[str, Tensor]:
        """The student, the teacher and the optimiser."""
        tensors = prefixed("objective", self.objective.state_dict())
        for number, weight in enumerate(self._weights):
            tensors |= prefixed(f"optimiser.{number}", self._optimiser.state.get(weight, {}))
        return tensors

    def restore(self, tensors: Mapping[str, Tensor], step: int) -> None:
        self.objective.load_state_dict(unprefixed("objective", tensors))
        for number, weight in enumerate(self._weights):
            moments = unprefixed(f"optimiser.{number}", tensors)
            self._optimiser.state[weight] = {
                name: x.to(self.device, copy=True) for name, x in moments.items()
            }
        self.step = step


@contextmanager
def repeatable() -> Iterator[None]:
    """Otherwise sums over indices come in any order on a GPU, and some do on several threads."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    options: Any = torch.utils.deterministic
    before = torch.get_deterministic_debug_mode(), options.fill_uninitialized_memory
    torch.set_deterministic_debug_mode(before[0] or "warn")
    options.fill_uninitialized_memory = False
    # This attention kernel only warns, and goes on summing its gradient in any order.
    efficient = torch.backends.cuda.mem_efficient_sdp_enabled()
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before[0])
        options.fill_uninitialized_memory = before[1]
        torch.backends.cuda.enable_mem_efficient_sdp(efficient)


def learning_rate(settings: Settings, step: int) -> float:
    """A linear warm-up over at most a tenth of the run, times a cosine."""
    high, low = settings.learning_rate, min(settings.final_learning_rate, settings.learning_rate)
    warmth = min((step + 1) / (min(settings.warm_up, settings.steps // 10) + 1), 1)
    return warmth * (low + (high - low) * (1 + math.cos(math.pi * step / settings.steps)) / 2)


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": value for name, value in tensors.items()}


def unprefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    start = f"{prefix}."
    return {name.removeprefix(start): value for name, value in tensors.items() if name.startswith(start)}
