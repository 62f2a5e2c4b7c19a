"""The nearest neighbours of a tree's own points, for a whole leaf at once, in loops that are vectorised."""

import numpy as np

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.compiled import inner, kernel, unsigned
from gsjepa.matching.kdtree import HUGE, LEAF, Tree, box_gap
from gsjepa.threads import in_parallel

NEIGHBOURS = 8

# A key is a float32 squared distance widened to float64, with the point's number in the bits that this frees.
_NUMBER = (1 << 29) - 1
_TINY = np.float32(1e-37)  # keeps a key from being subnormal, which is slow


def own_neighbours(tree: Tree) -> tuple[Rows, Floats]:
    """Up to NEIGHBOURS for each of `tree.points` (N, K), nearest first, and the distances to them."""
    shape = len(tree.points), min(NEIGHBOURS, len(tree.points) - 1)
    found, apart = np.empty(shape, np.int64), np.empty(shape, np.float32)
    in_parallel(_search, len(tree.runs) // 2, tree, LEAF, found, apart, grain=1024)
    return found, apart


@inner
def _is_wanted(boxes: Floats, node: int, own: Floats, keys: Floats, lanes: int) -> bool:
    wanted = 0
    for lane in range(lanes):
        x, y, z = own[unsigned(lane)], own[unsigned(LEAF + lane)], own[unsigned(2 * LEAF + lane)]
        wanted += box_gap(boxes, node, x, y, z) + _TINY < np.float32(keys[unsigned(NEIGHBOURS * LEAF + lane)])
    return wanted > 0


@inner
def _insert(points: Floats, row: int, own: Floats, keys: Floats, lanes: int) -> None:
    # Without a factor that it cannot see through, LLVM stores the minimum under a mask, which is slow.
    x, y, z, one = points[row, 0], points[row, 1], points[row, 2], lanes / LEAF
    for lane in range(lanes):
        dx, dy, dz = (
            own[unsigned(lane)] - x,
            own[unsigned(LEAF + lane)] - y,
            own[unsigned(2 * LEAF + lane)] - z,
        )
        key = np.int64(np.float64(dx * dx + dy * dy + dz * dz + _TINY).view(np.int64) | row).view(np.float64)
        for rank in range(NEIGHBOURS + 1):
            kept = keys[unsigned(rank * LEAF + lane)]
            keys[unsigned(rank * LEAF + lane)], key = min(kept, key) * one, max(kept, key)


@kernel
def _search(start: int, stop: int, tree: Tree, lanes: int, found: Rows, apart: Floats) -> None:
    """`lanes` is LEAF. Loops of a constant length would be unrolled instead of vectorised."""
    points, _, boxes, runs = tree
    leaves, pending = len(runs) // 2, np.empty(64, np.int64)
    own, keys = np.empty(3 * LEAF, np.float32), np.empty((NEIGHBOURS + 1) * LEAF)
    for leaf in range(leaves + start, leaves + stop):
        first, last = runs[leaf, 0], runs[leaf, 1] - 1
        for slot in range(3 * LEAF):
            own[slot] = points[min(first + slot % LEAF, last), slot // LEAF]
        keys[:], count = HUGE, 0
        # The leaf itself comes off this stack first, and then the other half of each node above it.
        for level in range(30, -1, -1):
            if leaf >> level > 1:
                pending[count], count = (leaf >> level) ^ 1, count + 1
        pending[count] = leaf
        while count >= 0:
            node, count = pending[count], count - 1
            if not _is_wanted(boxes, node, own, keys, lanes):
                continue
            if node >= leaves:
                for row in range(runs[node, 0], runs[node, 1]):
                    _insert(points, row, own, keys, lanes)
                continue
            x, y, z = own[0], own[LEAF], own[2 * LEAF]
            nearer = 2 * node + (box_gap(boxes, 2 * node + 1, x, y, z) < box_gap(boxes, 2 * node, x, y, z))
            pending[count + 1], pending[count + 2], count = nearer ^ 1, nearer, count + 2
        for row in range(first, last + 1):
            for rank in range(found.shape[1]):
                key = keys[(rank + 1) * LEAF + row - first]
                found[row, rank] = np.float64(key).view(np.int64) & _NUMBER
                apart[row, rank] = np.sqrt(key) if key > 2 * _TINY else 0
