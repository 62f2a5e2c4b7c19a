"""The paper's correspondence stress test (appendix D.4), as a scene of two frames."""

from typing import Literal

import numpy as np
import torch

from gsjepa.errors import InputError
from gsjepa.matching.arrays import Rows, squared
from gsjepa.matching.identity import PARENTS, TRUE_ID
from gsjepa.scene import Gaussians, Trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.worlds.row_edits import joined, merge, split

Condition = Literal["permutation", "split", "merge", "death", "birth", "mixed"]
CONDITIONS: tuple[Condition, ...] = ("permutation", "split", "merge", "death", "birth", "mixed")

# Table 9.
ACTIVE, RESERVED, GROUPS, FEATURES = 24, 6, 4, 6
_POSITION_NOISE, _SCALE_NOISE, _FEATURE_NOISE = 0.025, 0.02, 0.05

# The paper leaves these open.
_GROUP_CENTRES = 0.5 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
_GROUP_SPREAD = 0.25
_SCALES = 0.04, 0.1
_SPLIT_FACTOR = 1.6


def stress_pair(
    condition: Condition = "mixed", severity: float = 0.25, dropout: float = 0.0, seed: int = 0
) -> Trajectory:
    """A source and its perturbed target. `dropout` hides that share of the target's ids, and only that.

    Rows made by a split or merge have no id. `gsjepa.matching.true_lineage` reads the truth from the extras.
    """
    if condition not in CONDITIONS:
        raise InputError(
            f"The stress test has no condition {condition!r}; choose from {', '.join(CONDITIONS)}."
        )
    if not (0 <= severity <= 1 and 0 <= dropout <= 1):
        raise InputError(f"The severity is {severity} and the dropout {dropout}; give each from 0 to 1.")
    draw = np.random.default_rng(seed)
    source = _source(draw)
    noisy = source.replace(
        means=source.means + torch.from_numpy(draw.normal(0, _POSITION_NOISE, (len(source), 3))),
        scales=source.scales * torch.from_numpy(draw.normal(0, _SCALE_NOISE, (len(source), 3))).exp(),
        existence=None,
    )
    affected = max(1, round(severity * ACTIVE))
    if condition == "mixed":
        counts = [(affected + 3) // 4] * 4
    else:
        counts = [affected * (condition == kind) for kind in CONDITIONS[1:5]]
        counts[1] = (counts[1] + 1) // 2
    target = _perturbed(noisy, counts, draw)
    features = as_numpy(target.columns()["features"]) + draw.normal(
        0, _FEATURE_NOISE, (len(target), FEATURES)
    )
    target = target.replace(features=_unit(features))
    if condition in ("permutation", "mixed"):
        target = target[draw.permutation(len(target))]

    ids = as_numpy(target.columns()["ids"])
    shown = np.where(draw.random(len(target)) < dropout, -1, ids)
    target = target.replace(ids=shown, extras={**target.extras, TRUE_ID: ids})
    return Trajectory([source, target], name=f"the stress test ({condition}, severity {severity:g})")


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _source(draw: np.random.Generator) -> Gaussians:
    count = ACTIVE + RESERVED
    groups = np.arange(count) % GROUPS
    return Gaussians(
        means=_GROUP_CENTRES[groups] + draw.normal(0, _GROUP_SPREAD, (count, 3)),
        quats=_unit(draw.normal(size=(count, 4))),
        scales=draw.uniform(*_SCALES, (count, 3)),
        ids=np.arange(count),
        groups=groups,
        features=_unit(draw.normal(size=(count, FEATURES))),
        existence=(np.arange(count) < ACTIVE).astype(float),
        extras={name: np.full(count, -1) for name in PARENTS},
    )


def _perturbed(state: Gaussians, counts: list[int], draw: np.random.Generator) -> Gaussians:
    """New rows take the place of their first parent, and births come last."""
    splits, merges, deaths, births = counts
    free, means = draw.permutation(ACTIVE).tolist(), as_numpy(state.means)
    pairs: list[tuple[int, int]] = []
    for _ in range(merges):
        first = free.pop()
        # Its nearest neighbour, of its own group while one is left.
        apart = squared(means[free] - means[first]) + 100 * ((np.array(free) - first) % GROUPS != 0)
        pairs.append((first, free.pop(int(apart.argmin()))))
    firsts, seconds = np.array(pairs, np.int64).reshape(-1, 2).T
    parents = _rows(free[:splits]).repeat(2)
    kept = np.concatenate([_rows(free[splits + deaths :]), ACTIVE + draw.permutation(RESERVED)[:births]])
    made = joined(split(state[parents], _SPLIT_FACTOR, draw), merge(state[firsts], state[seconds]))
    target = joined(state[kept], made.replace(ids=np.full(len(made), -1)))
    return target[np.argsort(np.concatenate([kept, parents, firsts]), kind="stable")]


def _rows(numbers: list[int]) -> Rows:
    return np.array(numbers, np.int64)
