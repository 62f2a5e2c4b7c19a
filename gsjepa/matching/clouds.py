"""The active rows of two states, in spatial order, in shared units, with their looks."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from gsjepa.geometry.spd import MAX_ANISOTROPY
from gsjepa.matching.arrays import Floats, Rows, quantile, spread_over, squared
from gsjepa.matching.compiled import kernel, unsigned
from gsjepa.matching.kdtree import Tree, build_tree
from gsjepa.matching.neighbours import NEIGHBOURS, own_neighbours
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy
from gsjepa.threads import in_parallel

# A row's looks are blocks of columns, each with noise of its own. Features, if any, take the rest.
SIZE, SHAPE, COLOR, OPACITY, ORIENTATION, FEATURES = range(6)
STARTS = (0, 1, 4, 7, 8, 14)
_ENTRY_WEIGHTS = np.sqrt(np.array([1, 1, 1, 2, 2, 2], np.float32))
_FARTHEST = 1e12  # in radii of the scene, so that squares stay finite in float32


class Cloud(NamedTuple):
    tree: Tree  # its points are the means, and every other field is in their order
    rows: Rows  # (N,) in the state
    looks: Floats  # (N, D)
    covars: Floats  # (N, 3, 3)
    neighbours: Rows  # (N, K), nearest first
    apart: Floats  # (N, K), the distances to them
    spacing: Floats  # (N,), half the distance to the eighth neighbour
    contrast: Floats  # (N, blocks), how far a row's looks lie from its neighbours'
    usual_contrast: Floats  # (blocks,)


class Units(NamedTuple):
    origin: Floats
    length: float


def block_bounds(looks: Floats) -> Rows:
    return np.array([*STARTS, looks.shape[1]])


def blocks_of_columns(looks: Floats) -> Rows:
    return np.arange(len(STARTS)).repeat(np.diff(block_bounds(looks)))


def clouds_of(a: Gaussians, b: Gaussians) -> tuple[Cloud, Cloud, Units]:
    """Both states must have active rows."""
    rows = [np.flatnonzero(as_numpy(state.active)) for state in (a, b)]
    some = rows[0][spread_over(len(rows[0]), 2000)]
    means = as_numpy(a.means)[some].astype(np.float64)
    origin = quantile(means, 0.5)
    length = quantile(np.sqrt(squared(means - origin)), 0.5) or abs(as_numpy(a.scales)[some]).max() or 1.0
    units = Units(origin, float(length))
    semantic = has_features(a, b)
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(_cloud, b, rows[1], units, semantic)
        return _cloud(a, rows[0], units, semantic), second.result(), units


def has_features(a: Gaussians, b: Gaussians) -> bool:
    return a.features is not None and b.features is not None and a.features.shape[1] == b.features.shape[1]


def unit_features(state: Gaussians, rows: Rows) -> Floats:
    assert state.features is not None
    features = np.nan_to_num(as_numpy(state.features)[rows], posinf=0, neginf=0)
    return features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-30)


def in_units(means: Floats, units: Units) -> Floats:
    return ((means - units.origin) / units.length).clip(-_FARTHEST, _FARTHEST).astype(np.float32)


def write_form(looks: Floats, covars: Floats, scales: Floats | None = None) -> None:
    """Fills in orientation from `covars` (N, 3, 3), and size and shape from ascending `scales` (N, 3)."""
    trace = covars[:, 0, 0] + covars[:, 1, 1] + covars[:, 2, 2]
    entries = covars.reshape(-1, 9)[:, [0, 4, 8, 1, 2, 5]] / trace[:, None]
    looks[:, STARTS[ORIENTATION] : STARTS[FEATURES]] = entries * _ENTRY_WEIGHTS
    if scales is not None:
        logs = np.log(np.maximum(scales, scales[:, 2:] / MAX_ANISOTROPY))
        looks[:, 0] = (logs[:, 0] + logs[:, 1] + logs[:, 2]) / 3
        looks[:, 1:4] = logs - looks[:, :1]


def _cloud(state: Gaussians, rows: Rows, units: Units, semantic: bool) -> Cloud:
    tree = build_tree(in_units(as_numpy(state.means).take(rows, 0), units))
    rows = rows[tree.order]
    scales = (
        (abs(as_numpy(state.scales).take(rows, 0)) / units.length).clip(1e-12, _FARTHEST).astype(np.float32)
    )
    covars = np.empty((len(rows), 3, 3), np.float32)
    _covariances(as_numpy(state.quats).take(rows, 0).astype(np.float32), scales, covars)
    features = unit_features(state, rows) if semantic else np.empty((len(rows), 0))
    looks = np.empty((len(rows), STARTS[FEATURES] + features.shape[1]), np.float32)
    write_form(looks, covars, scales)
    looks[:, STARTS[COLOR] : STARTS[OPACITY]] = as_numpy(state.colors).take(rows, 0)
    looks[:, STARTS[OPACITY]] = as_numpy(state.opacities)[rows]
    looks[:, STARTS[FEATURES] :] = features

    neighbours, apart = own_neighbours(tree)
    # Among a few dozen rows the eighth neighbour is across the scene.
    rank = min(int(np.clip(len(rows) // 8, 2, NEIGHBOURS)), len(rows) - 1)
    spacing = apart[:, rank - 1] / np.float32(np.cbrt(rank)) if rank else np.zeros(1, np.float32)
    usual = quantile(spacing[spacing > 0], 0.5) if spacing.any() else 3 * np.median(scales[:, 2])
    spacing = np.where(spacing > 0, np.maximum(spacing, usual / 100), usual).astype(np.float32)

    contrast = np.zeros((len(rows), len(STARTS)), np.float32)
    in_parallel(_contrast, len(rows), looks, block_bounds(looks), neighbours, contrast, grain=8192)
    usual = contrast[spread_over(len(rows), 2000)].mean(0)
    return Cloud(tree, rows, looks, covars, neighbours, apart, spacing, contrast, usual)


@kernel
def _covariances(quats: Floats, scales: Floats, covars: Floats) -> None:
    """Also sorts each row of `scales`. Several times faster than `Gaussians.covars` on the CPU."""
    for row in range(len(quats)):
        w, x, y, z = quats[row, 0], quats[row, 1], quats[row, 2], quats[row, 3]
        k = 2 / max(w * w + x * x + y * y + z * z, 1e-60)
        a, b, c = scales[row, 0], scales[row, 1], scales[row, 2]
        axes = (
            (a * (1 - k * (y * y + z * z)), b * k * (x * y - w * z), c * k * (x * z + w * y)),
            (a * k * (x * y + w * z), b * (1 - k * (x * x + z * z)), c * k * (y * z - w * x)),
            (a * k * (x * z - w * y), b * k * (y * z + w * x), c * (1 - k * (x * x + y * y))),
        )
        for i in range(3):
            for j in range(3):
                covars[row, i, j] = (
                    axes[i][0] * axes[j][0] + axes[i][1] * axes[j][1] + axes[i][2] * axes[j][2]
                )
        scales[row, 0], scales[row, 2] = min(a, b, c), max(a, b, c)
        scales[row, 1] = max(min(a, b), min(max(a, b), c))


@kernel
def _contrast(start: int, stop: int, looks: Floats, bounds: Rows, neighbours: Rows, contrast: Floats) -> None:
    for row in range(start, stop):
        for slot in range(neighbours.shape[1]):
            other = neighbours[row, slot]
            for block in range(len(bounds) - 1):
                total = np.float32(0)
                for column in range(unsigned(bounds[block]), unsigned(bounds[block + 1])):
                    total += (looks[row, column] - looks[other, column]) ** 2
                contrast[row, block] += np.sqrt(total) / neighbours.shape[1]
