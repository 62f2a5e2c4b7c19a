"""Newborn rows go to reserved slots nearby before they go to the dustbin."""

import numpy as np

from gsjepa.matching.arrays import Floats, Rows, squared
from gsjepa.matching.candidates import Scorer
from gsjepa.matching.clouds import Units, has_features, in_units, unit_features
from gsjepa.matching.kdtree import build_tree, nearest
from gsjepa.matching.motion import Motion
from gsjepa.matching.residual import Residual
from gsjepa.matching.result import TERMS
from gsjepa.matching.settings import Settings
from gsjepa.matching.sinkhorn import transport
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy

_NEAREST = 16
_GROUP = _FEATURES = 5.0  # nats, for another group or for orthogonal features


def fill_slots(
    a: Gaussians,
    b: Gaussians,
    fixed: Rows,
    newborn: Floats,
    scorer: Scorer,
    motion: Motion,
    units: Units,
    settings: Settings,
) -> Residual:
    """`newborn` is the mass of each row of the target cloud that no active row explains."""
    slots, born = (
        np.flatnonzero(as_numpy(a.valid) & ~as_numpy(a.active) & (fixed < 0)),
        np.flatnonzero(newborn > 0.5),
    )
    if not (len(slots) and len(born)):
        return Residual.empty()
    points = in_units(as_numpy(a.means)[slots], units)
    carriers = motion.motions[motion.patch_of[nearest(scorer.a.tree, points, 1)[0][:, 0]]]
    tree = build_tree((carriers[..., :3] @ points[..., None])[..., 0] + carriers[..., 3])
    found, apart = nearest(tree, scorer.b.tree.points[born], _NEAREST)
    ends = born.repeat(found.shape[1])
    sources, targets = slots[tree.order][found.ravel()], scorer.b.rows[ends]

    terms = np.zeros((len(ends), len(TERMS)), np.float32)
    # A slot is only a hint of where to appear, so its cost grows slowly.
    terms[:, 0] = 2 * np.log1p(25 * apart.ravel() / scorer.b.spacing[ends] ** 2) - 5
    if has_features(a, b):
        terms[:, -2] = _FEATURES * squared(unit_features(a, sources) - unit_features(b, targets)) / 2
    if a.groups is not None and b.groups is not None:
        terms[:, -1] = _GROUP * (as_numpy(a.groups)[sources] != as_numpy(b.groups)[targets])
    terms *= scorer.weights
    mass = transport(found.ravel(), ends, terms.sum(1), settings.dustbin_cost, settings.entropy)
    return Residual(sources, targets, mass * newborn[ends], terms, np.ones(len(mass)))
