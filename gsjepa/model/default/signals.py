"""One kind of motion, such as a group's shift: invariants of its recent steps, and the vectors to come."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.linalg import invpascal
from torch import Tensor, nn

from gsjepa.model.default import modes
from gsjepa.model.default.layers import soft_unit, zero_linear
from gsjepa.model.default.priors import predictors

# Anything this far below a signal's own speed is taken for rounding error.
_PRECISION = 1e-4
_DIFFERENCES_COMPARED = 4


@dataclass(frozen=True)
class Reading:
    features: Tensor  # (n, F), unchanged by units, rotation and reflection
    evidence: Tensor  # (n, K) each predictor's log-likelihood, less the best
    lengths: Tensor  # (n,) known steps


class Signal(nn.Module):
    whiten: Tensor
    filters: Tensor
    corrections: Tensor
    doubts: Tensor
    known: Tensor
    differences: Tensor

    def __init__(self, steps: int, lasting: float, width: int) -> None:
        super().__init__()
        bank = predictors(steps)
        known = np.tri(steps)
        to_channels = modes.profile_to_channels(lasting) @ bank.extend
        tables = {
            "whiten": bank.whiten,
            "filters": np.einsum("kcj,lj,kjs->lkcs", to_channels, known, bank.whiten).reshape(
                steps * len(bank.whiten), -1
            ),
            "corrections": bank.whiten.reshape(len(bank.whiten), -1),
            "doubts": bank.doubt,
            "known": known,
            "differences": invpascal(steps, kind="lower", exact=False),
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table, dtype=torch.float32))
        self.choose = zero_linear(width, len(bank.whiten) + 1)
        self.correct = zero_linear(width, (modes.CHANNELS - 2) * steps)

    @property
    def feature_count(self) -> int:
        count, steps, _ = self.whiten.shape
        return 2 * count + 4 * steps + min(steps, _DIFFERENCES_COMPARED) ** 2

    @torch.no_grad()
    def read(self, steps: Tensor, lengths: Tensor, floor: Tensor) -> Reading:
        """From steps (n, S, D). Motion slower than `floor` (n, 1) reads as no motion."""
        known = self.known[lengths - 1]
        own = speed(steps, lengths)
        scale = (own.square() + floor.square()).sqrt() + 1e-20
        noise = _PRECISION + floor / scale
        steps = steps / scale[..., None]

        count, length, dimensions = len(self.whiten), lengths[:, None], steps.shape[-1]
        innovations = (steps.mT.reshape(-1, steps.shape[1]) @ self.whiten.flatten(0, 1).T).square_()
        surprise = (
            innovations.view(len(steps), dimensions, count, steps.shape[1])
            .sum(1)
            .mul_(known[:, None])
            .sum(-1)
        )
        surprise += noise.square() * (known @ self.whiten.square().sum(-1).T)
        # The amplitude is unknown, so only each predictor's shape is judged.
        evidence = known @ self.whiten.diagonal(dim1=1, dim2=2).log().T - length / 2 * surprise.log()
        evidence = evidence - evidence.amax(-1, keepdim=True)

        differences = (self.differences @ steps) * known[..., None]
        doubling = 1.5 ** torch.arange(steps.shape[1], device=steps.device)
        floors = (noise * doubling)[..., None]
        directions = soft_unit(differences, 4 * floors)[:, :_DIFFERENCES_COMPARED]
        headings = soft_unit(steps, 4 * noise[..., None])
        features = [
            (evidence / length).clamp(min=-4) / 2,
            (1.5 * evidence).softmax(-1) * 3,
            (differences.norm(dim=-1) + floors[..., 0]).log() * known / 3,
            (steps.norm(dim=-1) + 0.02).log() * known,
            (headings * headings[:, :1]).sum(-1),
            (directions @ directions.mT).flatten(1),
        ]
        presence = own.square() / (own.square() + (30 * floor).square() + 1e-30)
        return Reading(torch.cat([presence * torch.cat(features, -1), known], -1), evidence, lengths)

    def filter(self, hidden: Tensor, reading: Reading) -> tuple[Tensor, Tensor]:
        """The map from steps to channels (n, C, S), and the share of the speed left in doubt (n, 1)."""
        choice = self.choose(hidden)
        weights = (2 * choice[:, 1:] + 3 * choice[:, :1].sigmoid() * reading.evidence).softmax(-1)
        count, steps = len(hidden), len(self.known)
        by_length = nn.functional.one_hot(reading.lengths - 1, steps)[..., None] * weights[:, None]
        blend = (by_length.flatten(1) @ self.filters).view(count, modes.CHANNELS, steps)
        # Corrections act on innovations, scaled by the doubt, so that one size suits smooth and wild motion.
        doubts = weights * self.doubts[reading.lengths - 1]
        innovations = (doubts @ self.corrections).view(count, steps, steps) * self.known[
            reading.lengths - 1, :, None
        ]
        correction = self.correct(hidden).view(count, modes.CHANNELS - 2, steps) @ innovations
        return blend + nn.functional.pad(correction / 2, (0, 0, 1, 1)), doubts.sum(-1, keepdim=True)


def speed(steps: Tensor, lengths: Tensor) -> Tensor:
    """The root mean square step. (n, S, D), (n,) -> (n, 1)."""
    return (steps.square().sum((1, 2)) / lengths).sqrt()[:, None]
