"""The best motion so far of every patch, and how a better one passes from patch to patch."""

import numpy as np

from gsjepa.matching.arrays import Floats, Mask, Rows, squared
from gsjepa.matching.clouds import Cloud
from gsjepa.matching.kdtree import build_tree, nearest
from gsjepa.matching.patches import cut_patches, pose_problem
from gsjepa.matching.registration import Field, try_offers
from gsjepa.progress import Progress
from gsjepa.threads import in_parallel

REST = np.eye(4)[None, :3].copy()
ADJACENT = 10
_AROUND = 48


class Search:
    """It starts with the motions that can be reached from rest."""

    def __init__(
        self, a: Cloud, b: Cloud, known: Rows, groups: Rows, informative: Mask, progress: Progress
    ) -> None:
        self.a, self.b, self.progress, self.random = a, b, progress, np.random.default_rng(0)
        self.patch_of = cut_patches(a, b, groups)
        self.sizes = np.bincount(self.patch_of)
        # In a random order, the first few rows of a patch speak for all of it.
        members = np.argsort(self.patch_of + self.random.random(len(known)) / 2)
        self.problem = pose_problem(a, b, known, informative, members, self.sizes)
        self.chance = 1.2 + 0.5 * (len(self.problem.bounds) - 1)
        self.centres = np.stack([self.by_patch(axis) for axis in a.tree.points.T], 1)
        self.spacing = self.by_patch(a.spacing)
        tree = build_tree(self.centres)
        self.around = tree.order[nearest(tree, self.centres, _AROUND + 1)[0][:, 1:]]
        self.adjacent = self.around[:, :ADJACENT]
        count = len(self.sizes)
        self.field = Field(
            REST.repeat(count, 0), np.full(count, -1.0), np.full(len(known), -1), np.zeros(len(known))
        )
        self.spread(self.offer(np.arange(count), REST.repeat(count, 0)))

    @property
    def trusted(self) -> Mask:
        """(P,) whether the evidence for a patch's motion is beyond chance."""
        return self.field.scores > self.chance

    def by_patch(self, values: Floats | Mask) -> Floats:
        """The means. (N,) -> (P,)."""
        return np.bincount(self.patch_of, values) / self.sizes

    def claims(self) -> Rows:
        """(N',) a source row that has each target as its partner under a trusted motion, or -1."""
        rows = np.flatnonzero(self.trusted[self.patch_of] & (self.field.partners >= 0))
        claims = np.full(len(self.b.rows), -1)
        claims[self.field.partners[rows]] = rows
        return claims

    def agreement(self) -> Mask:
        """(P, ADJACENT) whether an adjacent patch would move a patch as it moves itself."""
        motions, centres = self.field.motions, np.insert(self.centres, 3, 1, axis=1)
        gaps = np.einsum("pkij,pj->pki", motions[self.adjacent] - motions[:, None], centres)
        return squared(gaps) < (self.spacing[:, None] / 2) ** 2

    def offer(self, patches: Rows, motions: Floats, insist: bool = False) -> Mask:
        """One motion (3, 4) to each of `patches`. Returns (P,) those that gained by it."""
        return self._try(patches, np.arange(len(patches)).reshape(-1, 1), motions, insist)

    def offer_adjacent(self, heard: Mask) -> Mask:
        """To each patch, the motions of the adjacent ones that it has `heard` (P, ADJACENT)."""
        patches = np.flatnonzero(heard.any(1))
        offers = np.where(heard[patches], self.adjacent[patches], -1)
        return self._try(patches, offers, self.field.motions.copy(), False)

    def spread(self, news: Mask) -> None:
        """Passes on the motions of some patches (P,), for as long as another gains by them."""
        while news.any():
            self.progress("Finding the motion", int(self.trusted.sum()), len(self.sizes))
            news = self.offer_adjacent(news[self.adjacent])

    def _try(self, patches: Rows, offers: Rows, motions: Floats, insist: bool) -> Mask:
        before = self.field.scores.copy()
        terms = patches, offers, motions, self.chance, insist
        in_parallel(try_offers, len(patches), self.problem, self.field, *terms, grain=24)
        return (self.field.scores > before + 0.3) & self.trusted
