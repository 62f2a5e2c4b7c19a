"""The motion between two clouds, by patches: found in a few, then passed on to their neighbours."""

from dataclasses import dataclass

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, quantile, spread_over, squared
from gsjepa.matching.clouds import COLOR, FEATURES, OPACITY, SHAPE, SIZE, Cloud, block_bounds
from gsjepa.matching.kdtree import build_tree, nearest
from gsjepa.matching.registration import Field, Problem, try_offers
from gsjepa.matching.seeds import guess_motions
from gsjepa.progress import Progress
from gsjepa.threads import in_parallel

_ADJACENT = 10
_AROUND = 48
_CONFORMING_ROUNDS = 3
_NEAR_TIE = 0.75
_CONVINCING = 10.0  # nats, over a whole patch
# How far to look, in spacings; for patches under what share of a good fit; and for how many at a time.
_SEARCHES = ((12.0, 0.55, 16), (40.0, 0.35, 12), (1e9, 0.25, 12))
_MARKS = ((SIZE, SHAPE), (COLOR, OPACITY), (FEATURES,))
_REST = np.eye(4)[None, :3].copy()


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
    patch_of = _patches(groups, _unmoved(a, b))
    sizes = np.bincount(patch_of)
    random = np.random.default_rng(0)
    # In a random order, the first few rows of a patch speak for all of it.
    members = np.argsort(patch_of + random.random(len(patch_of)) / 2)
    problem = _problem(a, b, known, informative, members, sizes)
    centres = np.stack([np.bincount(patch_of, axis) for axis in a.tree.points.T], 1) / sizes[:, None]
    tree = build_tree(centres)
    around = tree.order[nearest(tree, centres, _AROUND + 1)[0][:, 1:]]
    adjacent = around[:, :_ADJACENT]
    field = Field(_REST.repeat(len(sizes), 0), np.full(len(sizes), -1.0), np.full(len(known), -1))
    chance = 1.2 + 0.5 * (len(problem.bounds) - 1)

    def offer(patches: Rows, offers: Rows, motions: Floats) -> Mask:
        before = field.scores.copy()
        in_parallel(try_offers, len(patches), problem, field, patches, offers, motions, chance, grain=24)
        return (field.scores > before + 0.3) & (field.scores > chance)

    def spread(news: Mask) -> None:
        while news.any():
            progress("Finding the motion", int((field.scores > chance).sum()), len(sizes))
            heard = news[adjacent]
            patches = np.flatnonzero(heard.any(1))
            news = offer(patches, np.where(heard[patches], adjacent[patches], -1), field.motions.copy())

    def doubtful(share: float) -> Rows:
        """Patches that are untrusted, or fit far worse than most."""
        good = field.scores[field.scores > chance]
        best = quantile(good, 0.75) if len(good) else 0
        return np.flatnonzero(field.scores < max(share * best, (1 + share) * chance))

    spread(offer(np.arange(len(sizes)), np.zeros((len(sizes), 1), np.int64), _REST))
    for reach, share, batch in _SEARCHES:
        idle = 0
        while (
            len(suspects := doubtful(share)) and idle < 1 + (len(suspects) > max(batch, len(sizes) / 20)) * 2
        ):
            progress("Finding the motion", len(sizes) - len(suspects), len(sizes))
            patches = np.sort(random.permutation(suspects)[: batch + int(len(sizes) / reach**2 * 2)])
            rows = members[problem.starts[patches] + random.integers(sizes[patches])]
            guesses = _REST.repeat(len(rows), 0)
            in_parallel(guess_motions, len(rows), problem, a, b, rows, reach, guesses, grain=4)
            spread(offer(patches, np.arange(len(rows)).reshape(-1, 1), guesses))
            idle = 0 if len(doubtful(share)) < len(suspects) * 0.95 - 1 else idle + 1
    # On a regular grid a patch fits as well one cell along, so on a near tie a loner gives way.
    spacing = np.bincount(patch_of, a.spacing) / sizes
    for _ in range(_CONFORMING_ROUNDS):
        allies = _allies(field.motions, centres, spacing, adjacent) * (field.scores > chance)
        leaders = allies[adjacent] > allies[:, None] + 2
        patches = np.flatnonzero(leaders.any(1) & (allies < _ADJACENT / 2))
        before = field.scores.copy()
        field.scores[patches] *= _NEAR_TIE
        handicapped = field.scores.copy()
        offer(patches, np.where(leaders[patches], adjacent[patches], -1), field.motions.copy())
        unchanged = field.scores == handicapped
        field.scores[unchanged] = before[unchanged]
        if unchanged.mean() > 0.995:
            break

    trusted = field.scores > chance
    # A motion that only fits by chance is worse than none.
    field.motions[~trusted] = _REST
    partners = np.where(trusted[patch_of], field.partners, -1)
    allies = _allies(field.motions, centres, spacing, adjacent)
    lonely = (allies < 2) & (allies[adjacent] > 3).any(1)
    explained = int(sizes[(field.scores - chance) * sizes > _CONVINCING].sum())
    return Motion(field.motions, trusted, lonely, explained, centres, around, patch_of, partners)


def _allies(motions: Floats, centres: Floats, spacing: Floats, adjacent: Rows) -> Rows:
    """(P,) how many adjacent patches would move a patch as it moves itself."""
    gaps = np.einsum("pkij,pj->pki", motions[adjacent] - motions[:, None], np.insert(centres, 3, 1, axis=1))
    return (squared(gaps) < (spacing[:, None] / 2) ** 2).sum(1)


def _unmoved(a: Cloud, b: Cloud) -> Mask:
    """(N,) the rows that have a target exactly where they were, if those are more than a few."""

    def exact(rows: Rows) -> Mask:
        return nearest(b.tree, a.tree.points[rows], 1)[1][:, 0] < (1e-3 * a.spacing[rows]) ** 2

    count = len(a.rows)
    return exact(np.arange(count)) if exact(spread_over(count, 300)).mean() > 0.02 else np.zeros(count, bool)


def _patches(groups: Rows, unmoved: Mask) -> Rows:
    """Runs of the tree's order, which are compact, cut again by group and where a frozen part ends."""
    count = len(groups)
    size = np.clip(count / 24, 9, 28) * (4 if groups.any() and count < 100 else 1)
    runs = np.arange(count) * (1 << int(np.ceil(np.log2(max(count / size, 1))))) // count
    frozen = unmoved & (np.bincount(runs, ~unmoved) > 4)[runs]
    return np.unique(2 * (runs * (groups.max() + 1) + groups) + frozen, return_inverse=True)[1]


def _problem(a: Cloud, b: Cloud, known: Rows, informative: Mask, members: Rows, sizes: Rows) -> Problem:
    bounds = block_bounds(a.looks)
    usual = a.usual_contrast
    kinds = [kept for blocks in _MARKS if (kept := [block for block in blocks if informative[block]])]
    blocks = [block for kind in kinds for block in kind]
    columns = [column for block in blocks for column in range(bounds[block], bounds[block + 1])]
    # One number tells rows apart less well than three.
    weights = (np.sqrt(np.diff(bounds)) / np.maximum(usual, 1e-12)).astype(np.float32)
    scale = np.repeat(weights[blocks], np.diff(bounds)[blocks])
    sharpness = np.empty((len(known), len(kinds)), np.float32)
    for slot, kind in enumerate(kinds):
        sharpness[:, slot] = 3 / (squared(a.contrast[:, kind] * weights[kind]) + 0.01)
    return Problem(
        points=a.tree.points,
        spacing=a.spacing,
        known=known,
        source_marks=np.ascontiguousarray(a.looks[:, columns] * scale),
        target_marks=np.ascontiguousarray(b.looks[:, columns] * scale),
        bounds=np.cumsum([0, *(np.diff(bounds)[kind].sum() for kind in kinds)]),
        sharpness=sharpness,
        target=b.tree,
        members=members,
        starts=np.concatenate([[0], np.cumsum(sizes)]),
    )
