"""Attention between groups, which fetches vectors as well as features: a hand is drawn back to its arm."""

import torch
from torch import Tensor, nn
from torch.linalg import cross

from gsjepa.model.default.layers import soft_unit

_HEADS = 3
_KEY = 16
_MESSAGE = 16

POLAR_VECTORS = 4 * _HEADS + 4
AXIAL_VECTORS = 2 * _HEADS + 3
FEATURES = _HEADS * _MESSAGE + 3 * (POLAR_VECTORS + AXIAL_VECTORS)


class Neighbours(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, _HEADS * (2 * _KEY + _MESSAGE + 2))
        self.reach = nn.Parameter(torch.linspace(2.5, -2.5, _HEADS)[:, None, None])

    def forward(
        self, hidden: Tensor, place: Tensor, shift: Tensor, turn: Tensor, weight: Tensor, scene: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Features (M, F), and vectors of length 1 or less for a group's shift and for its turn (M, ., 3).

        `place` (M, 3) is in units of the scene's spread. `shift` and `turn` (M, 2, 3) hold a rate and its
        change, in units of the scene's own. `scene` (M,) keeps the scenes of a batch apart.
        """
        projected = self.project(hidden).unflatten(-1, (_HEADS, -1)).transpose(0, 1)
        query, key, message, sharpness = projected.split([_KEY, _KEY, _MESSAGE, 2], -1)
        near, alike = nn.functional.softplus(sharpness + self.reach).split(1, -1)
        velocity = shift[:, 0]
        # Squared distances in place and velocity are dot products too, so no M x M table is ever held.
        one = torch.ones_like(near)
        query = torch.cat([query / _KEY**0.5, 2 * near * place, -near, 2 * alike * velocity, -alike, one], -1)
        shared = [place, _squared(place), velocity, _squared(velocity), (weight + 1e-12).log()]
        key = torch.cat([key, torch.cat(shared, -1).expand(_HEADS, -1, -1)], -1)
        carried = torch.cat([place, shift.flatten(1), turn[:, 0]], -1)
        value = torch.cat([message, carried.expand(_HEADS, -1, -1)], -1)
        query, key = (nn.functional.pad(x, (0, value.shape[-1] - x.shape[-1])) for x in (query, key))
        mask = None if scene is None else scene[:, None] == scene
        fetched = nn.functional.scaled_dot_product_attention(
            query[None], key[None], value[None], mask, scale=1
        )
        heard, their_place, their_velocity, their_change, their_spin = (
            fetched[0].transpose(0, 1).split([_MESSAGE, 3, 3, 3, 3], -1)
        )

        arm, slip, spin = their_place - place[:, None], their_velocity - shift[:, :1], turn[:, :1]
        swerve = cross(spin, shift[:, :1])
        polar = [
            arm,
            slip,
            their_change,
            cross(spin, arm),
            swerve,
            cross(spin, swerve),
            cross(turn[:, 1:], shift[:, :1]),
        ]
        polar.append(cross(spin, shift[:, 1:]))
        bend = cross(shift[:, :1], shift[:, 1:])
        axial = [their_spin - spin, cross(arm, slip), bend, cross(spin, turn[:, 1:]), cross(spin, bend)]
        floor = place.new_tensor(0.3)
        polar_vectors, axial_vectors = (soft_unit(torch.cat(vectors, 1), floor) for vectors in (polar, axial))
        features = [heard.flatten(1), _relations(polar_vectors, shift), _relations(axial_vectors, turn)]
        return torch.cat(features, -1), polar_vectors, axial_vectors


def _squared(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1, keepdim=True)


def _relations(vectors: Tensor, own: Tensor) -> Tensor:
    """Each vector's squared length, and its part along a group's own rate and along the change in it."""
    return torch.cat([_squared(vectors), vectors @ soft_unit(own, own.new_tensor(0.02)).mT], -1).flatten(1)
