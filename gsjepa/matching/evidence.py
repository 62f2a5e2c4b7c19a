"""Costs in nats: minus the log of how much likelier a target is under a hypothesis than as a newborn row.

Every noise level is measured on the pair of states, so nothing depends on units, and an attribute that does not
tell rows apart costs nothing.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri, gammaln

from gsjepa.matching.arrays import Floats, Mask, Rows, in_parallel, spread_over
from gsjepa.matching.clouds import ORIENTATION, STARTS, Cloud, block_bounds
from gsjepa.matching.compiled import kernel

_TAILS = 4.0  # Student's degrees of freedom, for looks
_WORST = 5.0  # any one attribute may change wildly now and then
_LEAST_NOISE = 0.01  # as a share of the contrast between neighbours
_UNKNOWN_NOISE = 0.15
_DENSITY = 3 / (4 * np.pi)  # rows in a cubic spacing


@dataclass(frozen=True)
class Gauge:
    """How looks change under one hypothesis."""

    offset: Floats  # (D,)
    noise: Floats  # (blocks,), on one degree of freedom


def freedoms(looks: Floats) -> Floats:
    return np.array([1, 2, 3, 1, 2, np.clip(looks.shape[1] - STARTS[-1] - 1, 1, 8)], np.float64)


def usual_contrast(cloud: Cloud) -> Floats:
    return cloud.contrast[spread_over(len(cloud.rows), 4000)].mean(0)


def informative_blocks(a: Cloud, b: Cloud) -> Mask:
    return np.minimum(usual_contrast(a), usual_contrast(b)) > 1e-4


def unknown_gauge(b: Cloud) -> Gauge:
    return Gauge(np.zeros(b.looks.shape[1]), _UNKNOWN_NOISE * usual_contrast(b) / np.sqrt(freedoms(b.looks)))


def fit_gauge(changes: Floats, prior: Gauge, least: Floats, weight: float) -> Gauge:
    """From the changes (E, D) of pairs, some of them wrong. The `prior` counts as `weight` pairs."""
    if not len(changes):
        return prior
    changes = changes[spread_over(len(changes), 2000)]
    share = len(changes) / (len(changes) + weight)
    offset = prior.offset + share * (np.median(changes, 0) - prior.offset)
    bounds, freedom = block_bounds(changes), freedoms(changes)
    sums = np.cumsum(np.column_stack([np.zeros(len(changes)), (changes - offset) ** 2]), 1)
    # Clipped or quantised values often do not change at all, so the median would say too little.
    spread = np.quantile(np.diff(sums[:, bounds]), 0.75, 0).clip(min=0) / (
        freedom * fdtri(freedom, _TAILS, 0.75)
    )
    noise = np.maximum(np.sqrt(spread), least)
    return Gauge(offset, noise**share * np.maximum(prior.noise, least) ** (1 - share))


def least_noise(b: Cloud) -> Floats:
    least = _LEAST_NOISE * usual_contrast(b) + 1e-6
    least[ORIENTATION] *= 2  # it also bears the error of a fitted rotation
    return least


def looks_costs(
    expected: Floats, sources: Rows, b: Cloud, targets: Rows, gauge: Gauge, floor: Gauge
) -> Floats:
    """(E, blocks) for `expected[sources]` becoming `targets`. `floor` is the gauge of a row that only lives on."""
    costs = np.empty((len(sources), len(STARTS)), np.float32)
    model = (
        block_bounds(expected),
        freedoms(expected),
        gauge.offset.astype(np.float64),
        gauge.noise,
        floor.noise,
    )
    in_parallel(
        _looks, len(sources), expected, sources, b.looks, b.contrast, targets, *model, costs, grain=8192
    )
    return costs


def position_costs(squares: Floats, log_volume: Floats, spacing: Floats, tails: float) -> Floats:
    """Of squared misses in standard deviations, whose product has the logarithm `log_volume`."""
    constant = gammaln(tails / 2) - gammaln(tails / 2 + 1.5) + 1.5 * np.log(tails * np.pi) + np.log(_DENSITY)
    return float(constant) + log_volume - 3 * np.log(spacing) + (tails / 2 + 1.5) * np.log1p(squares / tails)


def position_tails(squares: Floats) -> float:
    """Student's degrees of freedom that suit squared misses in standard deviations."""
    if len(squares) < 200:
        return 5.0
    middle, high = np.quantile(squares[spread_over(len(squares), 4000)], [0.5, 0.9]) + 1e-9
    choices = np.array([2.0, 3, 5, 8, 14])
    ratios = fdtri(3, choices, 0.9) / fdtri(3, choices, 0.5)
    return float(choices[abs(np.log(ratios * middle / high)).argmin()])


@kernel
def _looks(
    start: int,
    stop: int,
    expected: Floats,
    sources: Rows,
    looks: Floats,
    contrast: Floats,
    targets: Rows,
    bounds: Rows,
    freedom: Floats,
    offset: Floats,
    noise: Floats,
    floor: Floats,
    costs: Floats,
) -> None:
    for edge in range(start, stop):
        source, target = sources[edge], targets[edge]
        for block in range(len(noise)):
            total = 0.0
            for column in range(bounds[block], bounds[block + 1]):
                total += (looks[target, column] - expected[source, column] - offset[column]) ** 2
            count, variance = freedom[block], noise[block] ** 2
            rival = max(contrast[target, block] ** 2 / count, floor[block] ** 2)
            surprise = (_TAILS + total / variance) / (_TAILS + count)
            cost = count * np.log(np.float32(variance / rival)) + (_TAILS + count) * np.log(
                np.float32(surprise)
            )
            costs[edge, block] = min(cost / 2, _WORST)
