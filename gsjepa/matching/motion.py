"""The motion between two clouds, by patches: found in a few, then passed on to their neighbours."""

from dataclasses import dataclass

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, quantile
from gsjepa.matching.clouds import Cloud
from gsjepa.matching.patches import drift_of_marks
from gsjepa.matching.patterns import settle_patterns
from gsjepa.matching.search import REST, Search
from gsjepa.matching.seeds import guess_motions
from gsjepa.progress import Progress
from gsjepa.threads import in_parallel

_CONVINCING = 10.0  # nats, over a whole patch
# How far to look, in spacings; for patches under what share of a good fit; and for how many at a time.
_SEEDINGS = ((12.0, 0.55, 16), (40.0, 0.35, 12), (1e9, 0.25, 12))


@dataclass(frozen=True)
class Motion:
    motions: Floats  # (P, 3, 4)
    trusted: Mask  # (P,) whether the evidence for a motion is beyond chance
    lonely: Mask  # (P,) whether few patches nearby agree with it
    explained: int  # how many rows lie in patches where it is far beyond
    centres: Floats  # (P, 3)
    around: Rows  # (P, K) the nearest other patches
    patch_of: Rows  # (N,)
    partners: Rows  # (N,) a first guess at each row's target, or -1


def find_motion(
    a: Cloud, b: Cloud, known: Rows, groups: Rows, informative: Mask, progress: Progress
) -> Motion:
    """`known` (N,) are targets fixed by ids, or -1; `informative` marks the blocks of looks to use."""
    search = Search(a, b, known, groups, informative, progress)
    for reach, share, batch in _SEEDINGS:
        _seed(search, reach, share, batch)
        _allow_for_drift(search)
    settle_patterns(search)

    field, trusted, sizes = search.field, search.trusted, search.sizes
    # A motion that only fits by chance is worse than none.
    field.motions[~trusted] = REST
    partners = np.where(trusted[search.patch_of], field.partners, -1)
    allies = search.agreement().sum(1)
    lonely = (allies < 2) & (allies[search.adjacent] > 3).any(1)
    explained = int(sizes[(field.scores - search.chance) * sizes > _CONVINCING].sum())
    return Motion(
        field.motions, trusted, lonely, explained, search.centres, search.around, search.patch_of, partners
    )


def _seed(search: Search, reach: float, share: float, batch: int) -> None:
    """Doubtful patches guess their motion from nothing, for as long as that helps."""
    problem, count, idle = search.problem, len(search.sizes), 0
    suspects = _doubtful(search, share)
    while len(suspects) and idle < (3 if len(suspects) > max(batch, count / 20) else 1):
        search.progress("Finding the motion", count - len(suspects), count)
        patches = np.sort(search.random.permutation(suspects)[: batch + int(count / reach**2 * 2)])
        rows = problem.members[problem.starts[patches] + search.random.integers(search.sizes[patches])]
        guesses = REST.repeat(len(rows), 0)
        in_parallel(guess_motions, len(rows), problem, search.a, search.b, rows, reach, guesses, grain=4)
        search.spread(search.offer(patches, guesses))
        before, suspects = len(suspects), _doubtful(search, share)
        idle = 0 if len(suspects) < before * 0.95 - 1 else idle + 1


def _doubtful(search: Search, share: float) -> Rows:
    """Patches that are untrusted, or fit far worse than most."""
    scores = search.field.scores
    best = quantile(scores[search.trusted], 0.75) if search.trusted.any() else 0
    return np.flatnonzero(scores < max(share * best, (1 + share) * search.chance))


def _allow_for_drift(search: Search) -> None:
    """Where all rows grew or faded, a patch would rather go to rows that now look as its own did."""
    field, claims = search.field, search.claims()
    drift = drift_of_marks(search.problem, claims[claims >= 0], np.flatnonzero(claims >= 0))
    if drift is not None:
        search.problem.target_marks[:] -= drift
        field.scores[:] = np.where((field.motions == REST).all((1, 2)), -1, 0)
        search.spread(search.offer(np.arange(len(field.scores)), field.motions.copy(), insist=True))
