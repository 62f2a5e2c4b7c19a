"""The paper's metrics (eqs. 66 to 71) on its test scenes, for many samples at once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from gsjepa.forecast.routes import Partition, format_partition
from gsjepa.geometry.se3 import about, invert
from gsjepa.geometry.spd import affine_invariant_distance
from gsjepa.model.network import Network
from gsjepa.training.batches import pack
from gsjepa.training.generated import TEST, GeneratedScenes
from gsjepa.training.losses import bank_distance, hierarchical_distance, motion_distance
from gsjepa.training.routes import Departure
from gsjepa.training.settings import Loss, Settings
from gsjepa.worlds.table5 import paper_world, table5

Measures = dict[str, dict[str, float]]
"""By route, written like 2+2+4, and then by metric."""

_BATCH = 64


@torch.no_grad()
def measure(network: Network, settings: Settings, routes: Iterable[Partition], count: int) -> Measures:
    """Means over every full window of `count` test scenes, whose seeds no other scene has."""
    scenes = GeneratedScenes({"table5": paper_world}, settings, TEST, count)
    poses = [torch.from_numpy(table5(scenes.random(number)).poses) for number in range(count)]
    places = [(number, at) for number in range(count) for at in scenes[number][0].contexts]
    device, context, routes = next(network.parameters()).device, settings.model.context, list(routes)
    loss = replace(settings.loss, covariance_distance="affine-invariant")
    found: dict[Partition, dict[str, list[float]]] = {route: defaultdict(list) for route in routes}
    sizes = []
    for first in range(0, len(places), _BATCH):
        some = places[first : first + _BATCH]
        samples = [(scenes[number][0], at, context) for number, at in some]
        random = np.random.default_rng(settings.seed)
        batch = pack(samples, settings.model, max(map(sum, routes)), settings.data.gaussians, random, device)
        start = Departure.of(network, batch, loss.jitter)
        sizes.append(len(some))
        for route in routes:
            motions = [poses[number][at + sum(route)] @ invert(poses[number][at]) for number, at in some]
            for name, values in _metrics(start, route, torch.cat(motions).float().to(device), loss).items():
                found[route][name].append(values.mean().item())
    return {
        format_partition(route): {name: fmean(values, sizes) for name, values in metrics.items()}
        for route, metrics in found.items()
    }


def _metrics(start: Departure, route: Partition, true_motion: Tensor, loss: Loss) -> dict[str, Tensor]:
    """`true_motion` (M, 4, 4) is in world coordinates."""
    end, network, centroids = start.travel(route)[-1], start.network, start.bank.centroids
    direct, composed = end.direct.bank, end.composed.bank
    means, covars = start.batch.truth(end.horizon)
    now, before = start.bank.means, start.batch.truth(-1)[0]
    ones, true_motion = torch.ones_like(centroids[:, :1]), about(true_motion, centroids)

    def apart(a: Tensor, b: Tensor) -> Tensor:
        return motion_distance(a, b, centroids, ones, ones, loss)

    direct_fde, rollout_fde = ((bank.means - means).norm(dim=1) for bank in (direct, composed))
    latents = (network.latent(arrival.state, start.state) for arrival in (end.direct, end.composed))
    return {
        "direct_fde": direct_fde,
        "rollout_fde": rollout_fde,
        "rollout_gap": rollout_fde - direct_fde,
        "comp_err": hierarchical_distance(next(latents), next(latents)),
        "geo_comp_err": (direct.means - composed.means).norm(dim=1),
        "covariance_error": affine_invariant_distance(direct.covars, covars),
        "se3_error": apart(end.direct.motion, true_motion),
        "se3_disagreement": apart(end.direct.motion, end.composed.motion),
        "d_match": bank_distance(direct, composed, ones, loss),
        "static": (now - means).norm(dim=1),
        "constant_velocity": (now + end.horizon * (now - before) - means).norm(dim=1),
        "identity_se3_error": apart(torch.eye(4, device=now.device).expand_as(true_motion), true_motion),
    }
