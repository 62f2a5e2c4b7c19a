"""The cost of appendix D.4.1, in the scene's own units and with no allowance for motion."""

import numpy as np

from gsjepa.matching.arrays import Floats, Rows, squared
from gsjepa.matching.clouds import Units, has_features, in_units, unit_features
from gsjepa.matching.kdtree import build_tree, nearest
from gsjepa.matching.residual import Residual
from gsjepa.matching.result import TERMS
from gsjepa.matching.settings import Settings
from gsjepa.matching.sinkhorn import transport
from gsjepa.progress import Progress
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy

_EDGES = 250_000  # up to this many pairs the problem is dense, as in the paper
_LEAST_NEAREST = 8


def match_as_published(
    a: Gaussians, b: Gaussians, fixed: Rows, settings: Settings, progress: Progress
) -> Residual:
    progress("Scoring candidates", 0, 1)
    rows_a = np.flatnonzero(as_numpy(a.valid) & (fixed < 0))
    rows_b = np.setdiff1d(np.flatnonzero(as_numpy(b.active)), fixed)
    if not (len(rows_a) and len(rows_b)):
        return Residual.empty()
    means = as_numpy(b.means)[rows_b]
    units = Units(np.median(means, 0), float(np.ptp(means)) or 1.0)
    tree = build_tree(in_units(means, units))
    found, _ = nearest(
        tree, in_units(as_numpy(a.means)[rows_a], units), max(_EDGES // len(rows_a), _LEAST_NEAREST)
    )
    sources, targets = rows_a.repeat(found.shape[1]), rows_b[tree.order][found.ravel()]

    def gaps(first: Floats, second: Floats) -> Floats:
        return squared(first[sources] - second[targets]).clip(max=1e30)

    terms = np.zeros((len(sources), len(TERMS)), np.float32)
    terms[:, 0] = gaps(as_numpy(a.means), as_numpy(b.means))
    terms[:, 1] = gaps(*(np.log(abs(as_numpy(state.scales)) + 1e-30) for state in (a, b)))
    terms[:, 2] = gaps(as_numpy(a.colors), as_numpy(b.colors))
    terms[:, 3] = gaps(as_numpy(a.opacities)[:, None], as_numpy(b.opacities)[:, None])
    if has_features(a, b):
        terms[:, 4] = gaps(*(unit_features(state, np.arange(len(state))) for state in (a, b))) / 2
    if a.groups is not None and b.groups is not None:
        terms[:, 5] = as_numpy(a.groups)[sources] != as_numpy(b.groups)[targets]
    terms *= settings.weights.vector()

    progress("Transporting", 0, 1)
    solver = settings.dustbin_cost, settings.entropy, settings.iterations, settings.tolerance
    return Residual(
        sources, targets, transport(sources, targets, terms.sum(1), *solver), terms, np.ones(len(terms))
    )
