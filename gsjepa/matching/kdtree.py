"""A k-d tree that other numba kernels can query, which SciPy's cannot be."""

from typing import NamedTuple

import numpy as np

from gsjepa.matching.arrays import Floats, Rows
from gsjepa.matching.compiled import inner, kernel, unsigned
from gsjepa.threads import in_parallel

LEAF = 16
HUGE = 3e38  # fastmath takes it that no value is infinite


class Tree(NamedTuple):
    """A complete binary tree: node n has children 2n and 2n + 1, and halves its run of `points`."""

    points: Floats  # (N, 3) float32, in the tree's order
    order: Rows  # (N,) where each of them was
    boxes: Floats  # (nodes, 6): low corner, high corner
    runs: Rows  # (nodes, 2)


def build_tree(points: Floats) -> Tree:
    nodes = 2 << int(np.ceil(np.log2(max(len(points) / LEAF, 1))))
    copy = np.array(points, np.float32, order="C")
    tree = Tree(copy, np.arange(len(copy)), np.empty((nodes, 6), np.float32), np.zeros((nodes, 2), np.int64))
    _build(tree)
    return tree


def nearest(tree: Tree, queries: Floats, count: int) -> tuple[Rows, Floats]:
    """The `count` nearest of `tree.points` (Q, count), nearest first, and their squared distances."""
    shape = len(queries), min(count, len(tree.points))
    found, apart = np.empty(shape, np.int64), np.empty(shape, np.float32)
    if shape[1]:
        in_parallel(_nearest, len(queries), tree, np.ascontiguousarray(queries, np.float32), found, apart)
    return found, apart


@kernel
def _build(tree: Tree) -> None:
    points, order, boxes, runs = tree
    runs[1, 1] = len(points)
    for node in range(1, len(runs)):
        start, stop = runs[node, 0], runs[node, 1]
        axis, widest = 0, np.float32(-1)
        for side in range(3):
            low, high = np.float32(HUGE), np.float32(-HUGE)
            for row in range(start, stop):
                low, high = min(low, points[row, side]), max(high, points[row, side])
            boxes[node, side], boxes[node, side + 3] = low, high
            if high - low > widest:
                axis, widest = side, high - low
        if 2 * node >= len(runs):
            continue
        middle = (start + stop) // 2
        runs[2 * node, 0], runs[2 * node, 1] = start, middle
        runs[2 * node + 1, 0], runs[2 * node + 1, 1] = middle, stop
        first, last = start, stop - 1
        while first < last:  # Hoare's selection
            pivot, left, right = points[middle, axis], first, last
            while left <= right:
                while points[left, axis] < pivot:
                    left += 1
                while points[right, axis] > pivot:
                    right -= 1
                if left <= right:
                    for side in range(3):
                        points[left, side], points[right, side] = points[right, side], points[left, side]
                    order[left], order[right] = order[right], order[left]
                    left, right = left + 1, right - 1
            first = left if right < middle else first
            last = right if middle < left else last


@inner
def box_gap(boxes: Floats, node: int, x: float, y: float, z: float) -> np.floating:
    none, box = np.float32(0), unsigned(node)
    dx = max(max(boxes[box, 0] - x, x - boxes[box, 3]), none)
    dy = max(max(boxes[box, 1] - y, y - boxes[box, 4]), none)
    dz = max(max(boxes[box, 2] - z, z - boxes[box, 5]), none)
    return dx * dx + dy * dy + dz * dz


@inner
def query(tree: Tree, x: float, y: float, z: float, limit: float, found: Rows, apart: Floats) -> None:
    """Fills `found` with the nearest points whose squared distance is under `limit`, then with -1."""
    points, _, boxes, runs = tree
    last, leaves = len(found) - 1, len(runs) // 2
    for slot in range(last + 1):
        found[slot], apart[slot] = -1, limit
    node, pending = 1, 0  # a bit of `pending` for each level whose farther child is still to be seen
    while True:
        if node < leaves:
            left, right = box_gap(boxes, 2 * node, x, y, z), box_gap(boxes, 2 * node + 1, x, y, z)
            if min(left, right) < apart[unsigned(last)]:
                node, pending = (
                    2 * node + (right < left),
                    2 * pending + (max(left, right) < apart[unsigned(last)]),
                )
                continue
        else:
            for row in range(unsigned(runs[node, 0]), unsigned(runs[node, 1])):
                dx, dy, dz = points[row, 0] - x, points[row, 1] - y, points[row, 2] - z
                distance = dx * dx + dy * dy + dz * dz
                if distance < apart[unsigned(last)]:
                    hole, one = unsigned(last), unsigned(1)
                    while hole and apart[hole - one] > distance:
                        found[hole], apart[hole] = found[hole - one], apart[hole - one]
                        hole -= one
                    found[hole], apart[hole] = row, distance
        while pending and not (pending & 1 and box_gap(boxes, node ^ 1, x, y, z) < apart[unsigned(last)]):
            node, pending = node >> 1, pending >> 1
        if not pending:
            return
        node, pending = node ^ 1, pending ^ 1


@inner
def next_leaf(tree: Tree, after: int, x: float, y: float, z: float, limit: float) -> int:
    """The next leaf within squared distance `limit`. Start with `after` 0; 0 comes back at the end."""
    node, descend = max(after, 1), after == 0
    while True:
        if descend and box_gap(tree.boxes, node, x, y, z) <= limit:
            if 2 * node >= len(tree.runs):
                return node
            node *= 2
            continue
        while node & 1:
            node >>= 1
        if node == 0:
            return 0
        node, descend = node + 1, True


@kernel
def _nearest(start: int, stop: int, tree: Tree, queries: Floats, found: Rows, apart: Floats) -> None:
    for row in range(start, stop):
        query(
            tree, queries[row, 0], queries[row, 1], queries[row, 2], np.float32(HUGE), found[row], apart[row]
        )
