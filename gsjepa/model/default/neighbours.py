"""Attention between groups, which fetches vectors as well as features: a hand is drawn back to its arm."""

import torch
from torch import Tensor, nn
from torch.linalg import cross
from torch.nn.functional import pad, scaled_dot_product_attention, softplus

from gsjepa.model.default.layers import soft_unit

_HEADS = 3
_KEY = 16
_MESSAGE = 16

VECTORS = {"shift": 4 * _HEADS + 3, "turn": 2 * _HEADS + 2}
FEATURES = _HEADS * _MESSAGE + 3 * sum(VECTORS.values()) + 3 * _HEADS**2


class Neighbours(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, _HEADS * (2 * _KEY + _MESSAGE + 2))
        self.reach = nn.Parameter(torch.linspace(4, -3, _HEADS)[:, None, None])

    def forward(
        self, hidden: Tensor, place: Tensor, shift: Tensor, turn: Tensor, weight: Tensor, scene: Tensor | None
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Features (M, F), and vectors of length 1 or less for a group's shift and for its turn (M, V, 3).

        `shift` and `turn` (M, 2, 3) hold a rate and its change. `scene` (M,) keeps a batch's scenes apart.
        """
        carried = torch.cat([place, shift.flatten(1), turn[:, 0]], -1)
        fetched = self._attend(hidden, place, shift[:, 0], carried, weight, scene)
        heard, their_place, their_velocity, their_change, their_spin = fetched.split(
            [_MESSAGE, 3, 3, 3, 3], -1
        )
        (velocity, change), (spin, spin_change) = shift.split(1, 1), turn.split(1, 1)
        arm, slip = their_place - place[:, None], their_velocity - velocity
        # A mirror turns the two kinds differently, so they are never mixed.
        polar = [arm, slip, their_change, cross(spin, arm)]
        polar += [cross(spin, velocity), cross(spin_change, velocity), cross(spin, change)]
        axial = [their_spin - spin, cross(arm, slip), cross(velocity, change), cross(spin, spin_change)]
        shifts, turns = (soft_unit(torch.cat(vectors, 1), 0.3) for vectors in (polar, axial))
        pose = shifts[:, :_HEADS] @ shifts[:, : 3 * _HEADS].mT
        features = [heard.flatten(1), _relations(shifts, shift), _relations(turns, turn), pose.flatten(1)]
        return torch.cat(features, -1), {"shift": shifts, "turn": turns}

    def _attend(
        self,
        hidden: Tensor,
        place: Tensor,
        velocity: Tensor,
        carried: Tensor,
        weight: Tensor,
        scene: Tensor | None,
    ) -> Tensor:
        """(M, heads, message and carried), favouring groups that are near, move alike, and move much."""
        projected = self.project(hidden).unflatten(-1, (_HEADS, -1)).transpose(0, 1)
        query, key, message, sharpness = projected.split([_KEY, _KEY, _MESSAGE, 2], -1)
        near, alike = softplus(sharpness + self.reach).split(1, -1)
        # Squared distances are dot products too, so no M x M table is ever held.
        asked = [
            query / _KEY**0.5,
            2 * near * place,
            -near,
            2 * alike * velocity,
            -alike,
            torch.ones_like(near),
        ]
        offered = torch.cat(
            [place, _squared(place), velocity, _squared(velocity), (weight + 1e-12).log()], -1
        )
        value = torch.cat([message, carried.expand(_HEADS, -1, -1)], -1)
        query, key = torch.cat(asked, -1), torch.cat([key, offered.expand(_HEADS, -1, -1)], -1)
        query, key = (pad(each, (0, value.shape[-1] - each.shape[-1])) for each in (query, key))
        mask = None if scene is None else scene[:, None] == scene
        return scaled_dot_product_attention(query[None], key[None], value[None], mask, scale=1)[0].transpose(
            0, 1
        )


def _squared(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1, keepdim=True)


def _relations(vectors: Tensor, own: Tensor) -> Tensor:
    """Each vector's squared length, and its part along a group's own rate and along the change in it."""
    return torch.cat([_squared(vectors), vectors @ soft_unit(own, 0.02).mT], -1).flatten(1)
