"""The hybrid correspondence of eq. 59."""

import numpy as np
import torch
from scipy.sparse import csr_array

from gsjepa.errors import InputError
from gsjepa.matching.arrays import Rows
from gsjepa.matching.identity import living_partners, persistent_partners, same_rows
from gsjepa.matching.residual import Residual
from gsjepa.matching.result import Match
from gsjepa.matching.row_order import rows_are_surely_identities
from gsjepa.matching.settings import Method, Settings, method_named, preset_named
from gsjepa.progress import Progress, silent
from gsjepa.scene import Gaussians, Trajectory
from gsjepa.scene.arrays import as_numpy

_LEAST_MASS = 1e-4


def match(
    a: Gaussians | Trajectory,
    b: Gaussians | Trajectory,
    method: Method = "hybrid",
    settings: Settings | str = "default",
    *,
    progress: Progress = silent,
) -> Match:
    """Which rows of `a` became which rows of `b`. A trajectory must have one frame.

    `hybrid` fixes the pairs that share a usable id, or else rows that plainly kept their order, and
    transports the rest. `ot` ignores both, and `index` pairs row i with row i. `settings` may name a
    preset: "default" or "paper".
    """
    source, target = _state(a), _state(b)
    method = method_named(method)
    settings = preset_named(settings) if isinstance(settings, str) else settings

    if method == "ot":
        fixed = np.full(len(source), -1)
    else:
        fixed = same_rows(source, target) if method == "index" else persistent_partners(source, target)
    if (
        method == "hybrid"
        and settings.adaptive
        and (fixed < 0).all()
        and rows_are_surely_identities(source, target)
    ):
        fixed = same_rows(source, target)
    fixed = living_partners(source, target, fixed)
    paired = fixed >= 0
    open_sources = (as_numpy(source.valid) & ~paired).any()
    open_targets = as_numpy(target.active).sum() > as_numpy(target.active)[fixed[paired]].sum()
    if method == "index" or not (open_sources and open_targets):
        return Match.fixed(source, target, fixed)

    # Imported here, so that scenes with ids never wait for numba.
    from gsjepa.matching.adaptive import match_adaptively
    from gsjepa.matching.published import match_as_published

    solve = match_adaptively if settings.adaptive and source.active.any() else match_as_published
    return _assemble(source, target, fixed, solve(source, target, fixed, settings, progress))


def _state(given: Gaussians | Trajectory) -> Gaussians:
    if isinstance(given, Gaussians):
        return given
    if not isinstance(given, Trajectory):
        raise InputError(
            f"Cannot match a {type(given).__name__}; give gsjepa.Gaussians, such as gsjepa.open(path)[0]."
        )
    if len(given) != 1:
        raise InputError(f"{given.name} has {len(given)} frames; choose one to match, such as scene[0].")
    return given[0]


def _assemble(source: Gaussians, target: Gaussians, fixed: Rows, residual: Residual) -> Match:
    paired = np.flatnonzero(fixed >= 0)
    edges = Residual.certain(paired, fixed[paired]) + residual
    kept = np.flatnonzero(edges.mass > _LEAST_MASS)
    kept = kept[np.argsort(edges.sources[kept] * len(target) + edges.targets[kept])]
    starts = np.concatenate([[0], np.cumsum(np.bincount(edges.sources[kept], minlength=len(source)))])
    plan = csr_array((edges.mass[kept], edges.targets[kept], starts), (len(source), len(target)))
    certainty = np.ones(len(target))
    np.minimum.at(certainty, residual.targets, residual.certainty)
    return Match(source, target, plan, torch.from_numpy(fixed), edges.terms[kept], certainty)
