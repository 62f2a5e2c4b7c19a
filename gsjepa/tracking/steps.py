"""From one frame to another, by the cheapest means that is safe."""

import numpy as np
import torch

from gsjepa.matching import Match, match, true_lineage
from gsjepa.matching.arrays import Rows
from gsjepa.matching.identity import persistent_partners, same_rows, usable_ids
from gsjepa.matching.row_order import rows_are_identities
from gsjepa.progress import Progress
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_numpy

# Frames are unrelated when less of the smaller one than this finds a partner.
_RELATED = 0.25


def ids_suffice(a: Gaussians, b: Gaussians, partners: Rows) -> bool:
    """Whether every row has an id of its own, and the frames draw on one set of ids."""
    named = all(np.array_equal(usable_ids(state), as_numpy(state.valid)) for state in (a, b))
    return named and bool((partners >= 0).any())


def match_step(a: Gaussians, b: Gaussians, progress: Progress) -> Match:
    """Ids that suffice are taken at their word, with any lineage that `b` records."""
    partners = persistent_partners(a, b)
    if ids_suffice(a, b, partners):
        complete = (partners >= 0).sum() == as_numpy(b.valid).sum()
        lineage = None if complete else true_lineage(a, b)
        if lineage is not None:
            return Match(a, b, lineage, torch.from_numpy(partners))
        return Match.fixed(a, b, partners)
    if len(a) == len(b):
        rows = same_rows(a, b)
        if ((partners < 0) | (partners == rows)).all() and rows_are_identities(a, b):
            return Match.fixed(a, b, rows)
    return match(a, b, progress=progress)


def related(found: Match) -> bool:
    smaller = min(as_numpy(found.source.active).sum(), as_numpy(found.target.active).sum())
    return bool(found.plan.data.sum() > _RELATED * smaller)
