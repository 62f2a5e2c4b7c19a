"""Costs in nats: minus the log of how much likelier a target is under a hypothesis than as a newborn row.

Every noise level is measured on the pair of states, so nothing depends on units, and an attribute that does
not tell rows apart costs nothing.
"""

from dataclasses import dataclass
from math import lgamma, log

import numpy as np
from scipy.special import fdtri

from gsjepa.matching.arrays import Floats, Mask, Rows, quantile, spread_over, squared
from gsjepa.matching.clouds import ORIENTATION, SHAPE, SIZE, STARTS, Cloud, block_bounds, blocks_of_columns
from gsjepa.matching.compiled import kernel, unsigned
from gsjepa.threads import in_parallel

_TAILS = 4.0  # Student's degrees of freedom, for looks
_WORST = 5.0  # any one attribute may change wildly now and then
_FORM, _WORST_FORM = [SIZE, SHAPE, ORIENTATION], 9.0
_THAWING = 1.5
# By block, the cost of an event that hands an attribute on exactly. It seldom does so with the size.
_HANDING_ON = np.array([3, 0.5, 0.5, 0.5, 0.5, 0.5], np.float32)[:, None]
_LEAST_NOISE = 3e-4  # as a share of the contrast between neighbours
_UNKNOWN_NOISE = 0.15
_LEAST_MISS = 0.004  # in spacings
_UNKNOWN_MISS = 0.3
_MEDIAN_CHI2 = 2.366  # of three degrees of freedom
_DENSITY = 3 / (4 * np.pi)  # rows in a cubic spacing


@dataclass(frozen=True)
class Gauge:
    """How looks change under one hypothesis."""

    offset: Floats  # (D,)
    noise: Floats  # (blocks,), on one degree of freedom


def freedoms(looks: Floats) -> Floats:
    return np.array([1, 2, 3, 1, 2, min(max(looks.shape[1] - STARTS[-1] - 1, 1), 8)], np.float64)


def informative_blocks(a: Cloud, b: Cloud) -> Mask:
    return np.minimum(a.usual_contrast, b.usual_contrast) > 1e-4


def unknown_gauge(b: Cloud) -> Gauge:
    return Gauge(
        np.zeros(b.looks.shape[1]), _UNKNOWN_NOISE * b.usual_contrast / np.sqrt(freedoms(b.looks)) + 1e-6
    )


def fit_gauge(changes: Floats, prior: Gauge, least: Floats, weight: float) -> Gauge:
    """From the changes (E, D) of pairs, some of them wrong. The `prior` counts as `weight` pairs."""
    if not len(changes):
        return prior
    changes = changes[spread_over(len(changes), 600)]
    share = len(changes) / (len(changes) + weight)
    offset = prior.offset + share * (quantile(changes, 0.5) - prior.offset)
    freedom = freedoms(changes)
    squares = (changes - offset) ** 2 @ (blocks_of_columns(changes)[:, None] == np.arange(len(freedom)))
    # Clipped or quantised values often do not change at all, so the median would say too little.
    spread = quantile(squares, 0.75) / (freedom * fdtri(freedom, _TAILS, 0.75))
    noise = np.maximum(np.sqrt(spread), least)
    return Gauge(offset, noise**share * np.maximum(prior.noise, least) ** (1 - share))


def least_noise(b: Cloud) -> Floats:
    least = _LEAST_NOISE * b.usual_contrast + 1e-6
    least[ORIENTATION] *= 30  # it also bears the error of a fitted rotation
    return least


def looks_costs(
    expected: Floats, sources: Rows, b: Cloud, targets: Rows, living: Gauge, event: Gauge | None = None
) -> Floats:
    """(E, blocks) for `expected[sources]` becoming `targets`, by living on or in an `event`."""
    freedom = freedoms(expected).astype(np.float32)[:, None]
    contrast = np.ascontiguousarray(b.contrast.take(targets, 0).T)
    rival = np.log(np.maximum(contrast**2 / freedom, living.noise.astype(np.float32)[:, None] ** 2))

    def changes(gauge: Gauge) -> Floats:
        squares = np.empty((len(STARTS), len(sources)), np.float32)
        columns = block_bounds(expected), gauge.offset.astype(np.float32)
        in_parallel(
            _differences, len(sources), expected, sources, b.looks, targets, *columns, squares, grain=32768
        )
        return squares

    def costs(squares: Floats, noise: Floats, blocks: Mask | slice = slice(None)) -> Floats:
        variance, count = noise.astype(np.float32)[blocks, None] ** 2, freedom[blocks]
        surprise = np.log(squares[blocks] * (1 / (variance * (_TAILS + count))) + _TAILS / (_TAILS + count))
        return (_TAILS + count) / 2 * surprise + count / 2 * (np.log(variance) - rival[blocks])

    squares = changes(living)
    least = costs(squares, living.noise)
    # Where most of a scene is frozen, the rest may still be jittering.
    usual = unknown_gauge(b).noise
    if (frozen := living.noise < usual / 10).any():
        least[frozen] = np.minimum(least[frozen], costs(squares, usual, frozen) + _THAWING)
    if event is not None:
        # Else an exact attribute would earn far more by living on than in the event that explains it.
        least = np.minimum(least + _HANDING_ON, costs(changes(event), event.noise))
    least = np.minimum(least, _WORST)
    # A stretch changes size, shape and orientation at once, so it is one surprise and not three.
    least[_FORM] *= _WORST_FORM / np.maximum(least[_FORM].sum(0), _WORST_FORM)
    return least.T


def position_costs(squares: Floats, log_volume: Floats | float, spacing: Floats, tails: float) -> Floats:
    """Of squared misses in standard deviations, whose product has the logarithm `log_volume`."""
    constant = lgamma(tails / 2) - lgamma(tails / 2 + 1.5) + log((tails * np.pi) ** 1.5 * _DENSITY)
    return constant + log_volume - 3 * np.log(spacing) + (tails / 2 + 1.5) * np.log1p(squares / tails)


def position_noise(a: Cloud, rows: Rows, patches: Rows, paired: Rows, misses: Floats) -> Floats:
    """The variance on one axis of `rows` moved by `patches`, from the squared misses of those `paired`.

    Jitter may be one length everywhere or follow each Gaussian's size, and a patch that bends adds its own
    error.
    """
    spacing = a.spacing[rows]
    if len(paired) < 3:
        return (_UNKNOWN_MISS * spacing) ** 2
    floor = (_LEAST_MISS * spacing) ** 2
    size = np.log(a.covars[:, 0, 0] + a.covars[:, 1, 1] + a.covars[:, 2, 2])[rows]
    logs, owners, count = np.log(misses / _MEDIAN_CHI2 + floor[paired]), patches[paired], patches.max() + 1
    pairs = np.bincount(owners, minlength=count)

    sizes = size[paired] - (np.bincount(owners, size[paired], count) / np.maximum(pairs, 1))[owners]
    slope = float(np.clip((sizes * logs).sum() / (squared(sizes) + 30), 0, 1))
    logs -= slope * size[paired]
    ranked = np.sort(owners * 1000.0 + logs)
    medians = ranked[(np.cumsum(pairs) - (pairs + 1) // 2).clip(max=len(ranked) - 1)] - 1000.0 * np.arange(
        count
    )
    overall = quantile(logs, 0.5)
    # A patch's few rows can show it to be far from the rest, but not to be slightly better.
    gap = np.where(pairs >= 3, medians - overall, 0)
    levels = overall + np.where(gap > 0, gap, np.minimum(gap + 0.5 + 8 / (pairs + 1), 0))
    variance = 1.2 * np.exp(levels.astype(np.float32)[patches] + slope * size)
    return np.maximum(variance, np.where(pairs[patches] >= 3, floor, (_UNKNOWN_MISS * spacing) ** 2))


def position_tails(squares: Floats) -> float:
    """Student's degrees of freedom that suit squared misses in standard deviations."""
    if len(squares) < 200:
        return 5.0
    some = squares[spread_over(len(squares), 4000)] + 1e-9
    middle, high = quantile(some, 0.5), quantile(some, 0.9)
    choices = np.array([2.0, 3, 5, 8, 14])
    ratios = fdtri(3, choices, 0.9) / fdtri(3, choices, 0.5)
    return float(choices[abs(np.log(ratios * middle / high)).argmin()])


@kernel
def _differences(
    start: int,
    stop: int,
    expected: Floats,
    sources: Rows,
    looks: Floats,
    targets: Rows,
    bounds: Rows,
    offset: Floats,
    squares: Floats,
) -> None:
    for edge in range(start, stop):
        source, target = (
            unsigned(sources[edge]),
            unsigned(targets[edge]),
        )
        for block in range(len(squares)):
            total = np.float32(0)
            for column in range(unsigned(bounds[block]), unsigned(bounds[block + 1])):
                change = looks[target, column] - expected[source, column] - offset[column]
                total += change * change
            squares[block, edge] = total
