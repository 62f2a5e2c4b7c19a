"""The motion between two clouds, patch by patch: found in a few places, then passed from neighbour to neighbour."""

from dataclasses import dataclass

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, in_parallel, spread_over, squared
from gsjepa.matching.clouds import COLOR, FEATURES, OPACITY, SHAPE, SIZE, Cloud, block_bounds
from gsjepa.matching.kdtree import build_tree, nearest
from gsjepa.matching.registration import MOVING_COST, Field, Problem, try_offers
from gsjepa.matching.seeds import guess_motions
from gsjepa.progress import Progress

_ADJACENT = 10
_ROUNDS = 5
_REACHES = (8.0, 30.0, 1e9)  # in spacings
_MARKS = ((SIZE, SHAPE), (COLOR, OPACITY), (FEATURES,))
_REST = np.eye(4)[None, :3].copy()


@dataclass(frozen=True)
class Motion:
    motions: Floats  # (P, 3, 4)
    trusted: Mask  # (P,) whether the evidence for a motion is beyond chance
    adjacent: Rows  # (P, K) the nearest other patches
    patch_of: Rows  # (N,)
    partners: Rows  # (N,) a first guess at each row's target, or -1


def find_motion(
    a: Cloud, b: Cloud, known: Rows, groups: Rows, informative: Mask, moving: bool, progress: Progress
) -> Motion:
    """`known` (N,) are targets fixed by ids, or -1; `informative` says which blocks of looks tell rows apart."""
    patch_of = _patches(a, groups)
    sizes = np.bincount(patch_of)
    problem = _problem(a, b, known, informative, np.argsort(patch_of, kind="stable"), sizes)
    centres = np.stack([np.bincount(patch_of, axis) for axis in a.tree.points.T], 1) / sizes[:, None]
    tree = build_tree(centres)
    adjacent = np.ascontiguousarray(tree.order[nearest(tree, centres, _ADJACENT + 1)[0][:, 1:]])
    field = Field(_REST.repeat(len(sizes), 0), np.full(len(sizes), -1.0), np.full(len(known), -1))
    chance = 1.5 + 0.5 * (len(problem.bounds) - 1)

    def offer(patches: Rows, offers: Rows, motions: Floats, rounds: int = _ROUNDS) -> Mask:
        before = field.scores.copy()
        in_parallel(try_offers, len(patches), problem, field, patches, offers, motions, rounds, grain=48)
        return (field.scores > before + 0.3) & (field.scores > chance)

    def spread(news: Mask) -> None:
        while news.any():
            progress("Finding the motion", int((field.scores > chance).sum()), len(sizes))
            patches = np.flatnonzero(news[adjacent].any(1))
            offers = np.full((len(patches), adjacent.shape[1] + 1), -1)
            offers[:, 1:] = np.where(news[adjacent[patches]], adjacent[patches], -1)
            news = offer(patches, offers, field.motions.copy())

    def doubtful() -> Rows:
        good = field.scores[field.scores > chance]
        best = np.quantile(good, 0.75) if len(good) else 0
        return np.flatnonzero(field.scores + MOVING_COST / sizes < max(0.65 * best, 2 * chance))

    everywhere, rest = np.arange(len(sizes)), np.zeros((len(sizes), 1), np.int64)
    offer(everywhere, rest, _REST, 0)
    if moving:
        near = np.flatnonzero((field.scores > chance / 2) | (len(sizes) < 64))
        offer(near, rest, _REST)
        spread(field.scores > chance)
        random = np.random.default_rng(0)
        batch = int(np.clip(len(sizes) // 50, 12, 200))
        for reach in _REACHES:
            idle = 0
            for _ in range(24):
                suspects = doubtful()
                if not len(suspects) or idle >= 2:
                    break
                progress("Finding the motion", len(sizes) - len(suspects), len(sizes))
                patches = np.sort(random.permutation(suspects)[: batch if reach < 100 else 12])
                rows = problem.members[problem.starts[patches] + random.integers(sizes[patches])]
                guesses = _REST.repeat(len(rows), 0)
                in_parallel(guess_motions, len(rows), problem, a, b, rows, reach, guesses, grain=16)
                spread(offer(patches, np.arange(len(rows)).reshape(-1, 1), guesses))
                idle = 0 if len(doubtful()) < len(suspects) * 0.97 else idle + 1
    trusted = field.scores > chance
    # A motion that only fits by chance is worse than none.
    field.motions[~trusted] = _REST
    return Motion(field.motions, trusted, adjacent, patch_of, field.partners)


def _patches(cloud: Cloud, groups: Rows) -> Rows:
    """Runs of the tree's order, which are compact, cut again where groups meet."""
    count = len(groups)
    size = np.clip(count / 24, 9, 28) * (4 if groups.any() and count < 100 else 1)
    level = 1 << int(np.ceil(np.log2(max(count / size, 1))))
    return np.unique(np.arange(count) * level // count * (groups.max() + 1) + groups, return_inverse=True)[1]


def _problem(a: Cloud, b: Cloud, known: Rows, informative: Mask, members: Rows, sizes: Rows) -> Problem:
    bounds = block_bounds(a.looks)
    usual = a.contrast[spread_over(len(known), 2000)].mean(0)
    kinds = [kept for blocks in _MARKS if (kept := [block for block in blocks if informative[block]])]
    blocks = [block for kind in kinds for block in kind]
    columns = [column for block in blocks for column in range(bounds[block], bounds[block + 1])]
    # One number tells rows apart less well than three.
    weights = np.float32(np.sqrt(np.diff(bounds)) / np.maximum(usual, 1e-12))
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
