"""The paper's metrics (eqs. 66 to 71, and D.3) of one comparison."""

from dataclasses import replace

import torch
from torch.nn.functional import huber_loss

from gsjepa.forecast.comparison import Comparison
from gsjepa.geometry.se3 import about, se3_distance
from gsjepa.tracking.paths import known_means

METRICS = (
    *("direct", "composed", "rollout_gap", "static", "constant_velocity", "constant_acceleration"),
    *("covariance_error", "static_covariance_error", "se3_error", "static_se3_error"),
    *("comp_err", "geo_comp_err", "se3_disagreement", "d_match"),
)

# D.3's constants in D_match.
_HUBER, _COVARIANCE_WEIGHT = 0.1, 0.25


def metrics(end: Comparison) -> dict[str, float | None]:
    """Of a comparison that has a score. A route of one segment has no disagreement to measure."""
    pairs, truth, fde = end.pairs, end.truth, end.fde
    assert pairs is not None and truth is not None and fde is not None
    # The true motion of a group is the best rigid fit to where the plan takes its Gaussians.
    arrived = torch.stack([pairs.by_row(axis) for axis in truth.means.detach().cpu()[pairs.targets].T], 1)
    true_motion = torch.from_numpy(end.groups.fit(known_means(end.source), arrived.numpy()))
    true_motion, motion = (about(each, end.group_centroids) for each in (true_motion, end.direct_motion))
    matched = end.groups.mean(pairs.row_mass) > 0
    found: dict[str, float | None] = {
        **fde,
        "rollout_gap": fde["composed"] - fde["direct"],
        "covariance_error": pairs.mean(pairs.covariance_errors(end.direct, truth)),
        "static_covariance_error": pairs.mean(pairs.covariance_errors(end.source, truth)),
        "se3_error": se3_distance(motion, true_motion)[matched].mean().item(),
        "static_se3_error": se3_distance(torch.eye(4).double(), true_motion)[matched].mean().item(),
    }
    if len(end.partition) == 1:
        return found
    (rows,) = (end.groups.index >= 0).nonzero(as_tuple=True)
    shapes = replace(pairs, sources=rows, targets=rows).covariance_errors(end.direct, end.composed)
    centres = huber_loss(end.route_distances[rows], 0 * end.route_distances[rows], delta=_HUBER)
    return found | {
        "comp_err": end.latent_distance,
        "geo_comp_err": end.route_distance,
        "se3_disagreement": end.se3_disagreement.mean().item(),
        "d_match": (centres + _COVARIANCE_WEIGHT * shapes.mean()).item(),
    }
