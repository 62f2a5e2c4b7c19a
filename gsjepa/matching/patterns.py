"""On a mesh or a grid, a patch fits about as well one cell along. Its fit alone cannot say which is right."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import numpy as np
from scipy.sparse import csr_array

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.search import ADJACENT, Search

_CONFORMING_ROUNDS = 3
# The share of its score that a patch gives up its motion for: to its neighbours, and for a trial.
_NEAR_TIE, _LOOSE_TIE = 0.75, 0.6
_EXACT, _HIT = 1e-5, 1e-3  # squared misses in spacings: as good as none, and too small for chance
_FAR_SHARPER = 1.4  # in the logarithm of squared misses
_MOST_SLIDES, _MOST_FAILURES, _STEPS_TRIED = 24, 3, 16


def settle_patterns(search: Search) -> None:
    _conform(search)
    _polish(search)
    if _slide(search):
        _polish(search)


def _conform(search: Search) -> None:
    """On a near tie, a loner gives way to neighbours that agree with each other."""
    for _ in range(_CONFORMING_ROUNDS):
        allies = search.agreement().sum(1) * search.trusted
        leaders = (allies[search.adjacent] > allies[:, None] + 2) & (allies[:, None] < ADJACENT / 2)
        before = search.field.scores
        with _handicapped(search, np.where(leaders.any(1), _NEAR_TIE, 1)):
            search.offer_adjacent(leaders)
        if (search.field.scores == before).mean() > 0.995:
            break


def _polish(search: Search) -> None:
    """A patch can catch on a few wrong rows, too near the truth for that to be news. Sharper fits help it."""
    field, news = search.field, search.trusted
    while news.any() and search.adjacent.size:
        paired = field.partners >= 0
        own = search.by_patch(np.log(field.misses + _EXACT) * paired)
        # Two rows cannot both be right to land exactly on one target.
        hits = paired & (field.misses < _HIT)
        clashes = search.by_patch(hits & (np.bincount(field.partners + 1, hits) > 1)[field.partners + 1]) > 0
        others = np.where(news, own, np.inf)[search.adjacent]
        patches = np.flatnonzero(others.min(1) < own - np.where(clashes, 0, _FAR_SHARPER))
        sharpest = search.adjacent[patches, others[patches].argmin(1)]
        news = search.offer(patches, field.motions[sharpest], insist=True)


def _slide(search: Search) -> bool:
    """A whole region that is a cell off leaves a strip of targets bare. Returns whether any region moved.

    The largest region beside such a strip takes over those around it; failing that, a patch steps onto the
    strip and all follow it. A trial stands if it covers more targets.
    """
    start, failures = search.field, 0
    for _ in range(_MOST_SLIDES):
        before, (patches, steps) = search.field, _steps_onto_bare_targets(search)
        if not len(patches):
            break
        regions = _regions(search)
        largest = regions == regions[patches[np.bincount(regions)[regions[patches]].argmax()]]
        with _trial(search, np.where(largest, 1, _LOOSE_TIE)):
            search.spread(largest)
        if search.field is before:
            first = search.random.integers(len(patches), size=1)
            with _trial(search, _LOOSE_TIE):
                search.spread(search.offer(patches[first], steps[first]))
        failures = failures + 1 if search.field is before else 0
        if failures == _MOST_FAILURES:
            break
    return search.field is not start


def _steps_onto_bare_targets(search: Search) -> tuple[Rows, Floats]:
    """A few patches that fit about as well with a row on a bare target beside its own, and those motions."""
    before, claims, b = search.field, search.claims(), search.b
    bare = np.flatnonzero(claims < 0)
    covered = claims[b.neighbours[bare]] >= 0
    chosen = search.random.permutation(np.flatnonzero(covered.any(1) & ~covered.all(1)))[:_STEPS_TRIED]
    if not len(chosen):
        return chosen, before.motions[:0]
    bare = bare[chosen]
    beside = b.neighbours[bare, covered[chosen].argmax(1)]
    patches, first = np.unique(search.patch_of[claims[beside]], return_index=True)
    steps = before.motions[patches]
    steps[:, :, 3] += (b.tree.points[bare] - b.tree.points[beside])[first]
    with _handicapped(search, _LOOSE_TIE):
        fits = search.offer(patches, steps) & (
            search.by_patch(search.field.partners != before.partners) > 0.5
        )
    search.field = before
    return patches[fits[patches]], steps[fits[patches]]


def _regions(search: Search) -> Rows:
    """(P,) labels for the sets of patches that are joined by agreement."""
    from scipy.sparse.csgraph import connected_components  # few scenes get this far

    patches, ranks = np.nonzero(search.agreement())
    links = np.ones(len(patches)), (patches, search.adjacent[patches, ranks])
    return connected_components(csr_array(links, (len(search.sizes),) * 2), connection="strong")[1]


@contextmanager
def _handicapped(search: Search, shares: Floats | float) -> Iterator[None]:
    """Works on a copy of the field, in which a new motion need only beat `shares` (P,) of the old score."""
    scores = search.field.scores
    search.field = deepcopy(search.field)._replace(scores=scores * shares)
    yield
    np.copyto(search.field.scores, scores, where=search.field.scores == scores * shares)


@contextmanager
def _trial(search: Search, shares: Floats | float) -> Iterator[None]:
    before, covered = search.field, (search.claims() >= 0).sum()
    with _handicapped(search, shares):
        yield
    if (search.claims() >= 0).sum() <= covered:
        search.field = before
