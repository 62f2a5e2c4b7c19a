"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each weight matrix's gradient statistics.

On a CPU a step costs far more than this does, and the default model needs far fewer steps with it.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY, _EPSILON = 0.95, 0.99, 1e-12
_STEPS_A_BASIS = 25


class Soap:
    """Shaped like a `torch.optim.Optimizer`, whose constructor spends a second loading the compiler."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        self.param_groups: list[dict[str, Any]] = [{"params": list(parameters), "weight_decay": weight_decay}]
        self.state: dict[Tensor, dict[str, Tensor]] = defaultdict(dict)

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is not None:
                direction = _direction(weight.grad, self.state[weight])
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=group["lr"])


def _direction(grad: Tensor, state: dict[str, Tensor]) -> Tensor:
    if not state:
        state.update(step=torch.tensor(0.0), mean=torch.zeros_like(grad), square=torch.zeros_like(grad))
        for side, size in enumerate(grad.shape if grad.ndim == 2 else ()):
            state[f"moments{side}"] = grad.new_zeros(size, size)
            state[f"basis{side}"] = torch.eye(size, device=grad.device)
    state["step"] = state["step"].cpu() + 1  # reading it from a GPU would wait for the GPU
    step = int(state["step"])
    mean = state["mean"].lerp_(grad, 1 - _MOMENTUM)
    if grad.ndim == 2:
        if step % _STEPS_A_BASIS == 0:
            _refresh_bases(state)
        state["moments0"].addmm_(grad, grad.T, beta=_MEMORY)
        state["moments1"].addmm_(grad.T, grad, beta=_MEMORY)
        grad, mean = (state["basis0"].T @ each @ state["basis1"] for each in (grad, mean))
    spread = (state["square"].lerp_(grad.square(), 1 - _MEMORY) / (1 - _MEMORY**step)).sqrt_()
    direction = mean / spread.add_(_EPSILON) / (1 - _MOMENTUM**step)
    return state["basis0"] @ direction @ state["basis1"].T if grad.ndim == 2 else direction


def _refresh_bases(state: dict[str, Tensor]) -> None:
    """The squared gradients are carried over to the new axes as if the old ones were independent."""
    overlaps = []
    for side in (0, 1):
        moments, old = state[f"moments{side}"], state[f"basis{side}"]
        new = torch.linalg.eigh(moments.cpu().double()).eigenvectors.to(old)
        overlaps.append((old.T @ new).square())
        old.copy_(new)
    state["square"].copy_(overlaps[0].T @ state["square"] @ overlaps[1])
